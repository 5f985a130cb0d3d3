#include "worktree/archive/recipes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/archive/archive.h"
#include "worktree/checkout/fill.h"
#include "worktree/checkout/written.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"
#include "worktree/private/lfs.h"

enum { CRLF_LIMIT = 32 * 1024 * 1024 };

void recipe_add(struct strv *recipes, enum recipe_kind kind, const char *value, const char *path)
{
	strv_format(recipes, "%c%s %s", kind, value, path);
}

bool recipe_crlf_fits(int fd, const uint8_t *blob, size_t hash_bytes)
{
	auto_buf text = { 0 };
	size_t len = 0;
	char before = '\0';

	if (lseek(fd, 0, SEEK_SET) < 0 || fs_read_fd(fd, CRLF_LIMIT, &text, NULL) < 0)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		char byte = text.data[i];

		if (byte == '\n' && before != '\r')
			return false;
		len -= byte == '\n';
		text.data[len++] = before = byte;
	}
	return hash_text_is_blob(text.data, len, blob, hash_bytes);
}

int recipes_load(const struct workspace *session, struct recipes *recipes, struct error *err)
{
	auto_free char *path = path_join(session->archive, RECIPES);

	if (fs_load_list(AT_FDCWD, path, &recipes->records, err) < 0)
		return -1;
	VEC_EACH(record, &recipes->records) {
		char *gap = **record ? strchr(*record + 1, ' ') : NULL;

		if (!gap)
			return err_set(err, "'%s' is damaged", path);
		*gap = '\0';
		*VEC_PUSH(recipes) =
			(struct recipe){ (enum recipe_kind) * *record, *record + 1, gap + 1 };
	}
	return 0;
}

const struct recipe *recipes_find(const struct recipes *recipes, enum recipe_kind kind)
{
	VEC_EACH(recipe, recipes)
		if (recipe->kind == kind)
			return recipe;
	return NULL;
}

void recipes_free(struct recipes *recipes)
{
	free(recipes->items);
	strv_free(&recipes->records);
}

static int add_carriage_returns(int fd, struct error *err)
{
	auto_buf blob = { 0 };
	auto_buf text = { 0 };

	if (fs_read_fd(fd, CRLF_LIMIT, &blob, err) < 0)
		return -1;
	for (size_t i = 0; i < blob.len; i++) {
		if (blob.data[i] == '\n')
			buf_add_char(&text, '\r');
		buf_add_char(&text, blob.data[i]);
	}
	if (lseek(fd, 0, SEEK_SET) < 0 || fs_write_fd(fd, text.data, text.len) < 0)
		return err_sys(err, "cannot write it");
	return 0;
}

static int put_lfs_object(const struct workspace *space, const char *name, int fd,
			  struct error *err)
{
	auto_free char *path = lfs_object_path(space->common_dir, name);
	auto_close int object = open(path, O_RDONLY | O_CLOEXEC);

	if (object < 0) {
		error_set(err, ERROR_FAILURE, "the repository lacks its LFS object %s", name);
		return err_hint(err, "To download it: git lfs fetch origin %s", space->base_commit);
	}
	if (ftruncate(fd, 0) < 0 || fs_copy_fd(object, fd) < 0)
		return err_sys(err, "cannot write it");
	return 0;
}

/* Turn the blob that has just been written into the file that the session had. */
static int follow_recipe(const struct workspace *space, const struct recipe *recipe, int top,
			 struct index_entry *entry, struct error *err)
{
	auto_close int fd = fs_open_beneath(top, entry->path, O_RDWR, err);
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
				    { entry->stat.mtime_sec, entry->stat.mtime_nsec } };
	struct statx stat;

	if (fd < 0 ||
	    (recipe->kind == RECIPE_CRLF ? add_carriage_returns(fd, err)
					 : put_lfs_object(space, recipe->value, fd, err)) < 0)
		return err_wrap(err, "cannot make '%s' again", recipe->path);
	if (futimens(fd, times) < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &stat) < 0)
		return err_sys(err, "cannot examine '%s'", recipe->path);
	entry->stat = index_stat_of(&stat);
	return 0;
}

/* Whether only folders, or nothing yet, stand on the way to it. `clear` remembers the last such. */
static bool has_clear_way(int top, const char *path, char **clear)
{
	auto_free char *parent = path_dirname(path);

	if (str_eq(parent, *clear))
		return true;
	auto_close int dir = fs_open_beneath(top, parent, O_PATH | O_DIRECTORY, NULL);
	if (dir < 0 && errno != ENOENT)
		return false;
	str_take(clear, STEAL(parent));
	return true;
}

/* Entries that git must write are marked in `settled`, and their paths stay in `missing`. */
static void choose_entries(const struct index *index, int top, struct strv *missing, bool *settled)
{
	auto_free char *clear = NULL;
	struct strv left = { 0 };

	memset(settled, true, index->len);
	VEC_EACH(path, missing) {
		const struct index_entry *entry = index_find(index, *path);

		if (entry && names_are_ordinary(*path, S_ISLNK(entry->mode)) &&
		    has_clear_way(top, *path, &clear))
			settled[entry - index->items] = false;
		else
			strv_add(&left, *path);
	}
	strv_free(missing);
	*missing = left;
}

/* An index that restore has made says nothing but what HEAD does, so ours can take its place. */
static int save_stat_data(const struct confined_git *confined, struct index *index,
			  struct error *err)
{
	auto_buf file = { 0 };

	record_cache_tree(index);
	record_format(index, &file);
	return index_write_file(&file, confined->place.private_git_dir, err);
}

static bool may_replace_index(const struct confined_git *confined, const struct strv *left)
{
	return !left->len && !fs_has(confined->space->archive, ARCHIVE_PACK);
}

int recipes_write(const struct confined_git *confined, const struct recipes *recipes, int top,
		  const char *folder, struct strv *missing, bool *indexed, int64_t *bytes,
		  struct error *err)
{
	const struct workspace *space = confined->space;
	auto_free char *prefix = str_format("%s%s", folder, *folder ? "/" : "");
	AUTO(index) index = { 0 };
	AUTO(git) host = git_on_host(space->common_dir);
	auto_buf written = { 0 };

	if (hash_load(err) < 0 ||
	    listing_of_index(&confined->git, strlen(space->base_commit) / 2, &index, err) < 0)
		return -1;
	auto_free bool *settled = mem_alloc(index.len + 1);
	bool writes_all = missing->len == index.len;
	choose_entries(&index, top, missing, settled);
	if (fill_entries(space, top, &host, &index, settled, bytes, err) < 0)
		return -1;
	record_format(&index, &written);
	VEC_EACH(recipe, recipes) {
		const char *path = str_after(recipe->path, prefix);
		const struct index_entry *entry = path ? index_find(&index, path) : NULL;

		if (entry && entry->stat.mtime_sec &&
		    (recipe->kind == RECIPE_CRLF || recipe->kind == RECIPE_LFS) &&
		    follow_recipe(space, recipe, top, &index.items[entry - index.items], err) < 0)
			return -1;
	}
	if (written_save(space, &written, err) < 0)
		return -1;
	if (!may_replace_index(confined, missing))
		return 0;
	*indexed = writes_all;
	return save_stat_data(confined, &index, err);
}
