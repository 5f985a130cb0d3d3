#include "worktree/checkpoint/file_edits.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/checkpoint/read_files.h"
#include "worktree/git/hash.h"
#include "worktree/git/listing.h"

/* A file is written under this name beside its place, so that no crash leaves half of it there. */
#define ARRIVING ".sessions-arriving"

static const struct entry *find_file(const struct entries *list, const char *path)
{
	const struct entry *entry = entries_find(list, path);

	return entry && entry->mode != MODE_GITLINK ? entry : NULL;
}

const char *file_edit_path(const struct file_edit *edit)
{
	return edit->to ? edit->to->path : edit->from->path;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(file_edit_path(left), file_edit_path(right));
}

void file_edits_between(const struct entries *from, const struct entries *to,
			struct file_edits *edits)
{
	VEC_EACH(old, from)
		if (old->mode != MODE_GITLINK && !find_file(to, old->path))
			*VEC_PUSH(edits) = (struct file_edit){ old, NULL };
	VEC_EACH(new, to)
		if (new->mode != MODE_GITLINK && !entry_same(new, find_file(from, new->path)))
			*VEC_PUSH(edits) = (struct file_edit){ find_file(from, new->path), new };
	if (edits->len)
		qsort(edits->items, edits->len, sizeof(*edits->items), by_path);
}

void file_edits_free(struct file_edits *edits)
{
	VEC_FREE(edits);
}

static bool is_deleted(const struct file_edits *edits, const char *path)
{
	const struct file_edit key = { .to = &(struct entry){ .path = (char *)path } };
	const struct file_edit *edit =
		bsearch(&key, edits->items, edits->len, sizeof(key), by_path);

	return edit && !edit->to;
}

struct emptying {
	struct walker walker;
	const struct file_edits *edits;
	const char *folder;
};

static enum walk_step require_deleted(struct walker *walker, const struct walk_entry *entry,
				      struct error *err UNUSED)
{
	const struct emptying *emptying = CONTAINER_OF(walker, struct emptying, walker);
	auto_free char *path = path_join(emptying->folder, entry->path);

	return S_ISDIR(entry->stat.stx_mode) || is_deleted(emptying->edits, path) ? WALK_ON
										  : WALK_FAIL;
}

static bool will_be_empty(int top, const struct file_edits *edits, const char *path)
{
	struct emptying emptying = { { .visit = require_deleted, .types_only = true },
				     edits,
				     path };
	auto_close int folder = fs_open_beneath(top, path, O_DIRECTORY, NULL);
	auto_error ignored = { 0 };

	return folder >= 0 && walk(folder, &emptying.walker, &ignored) == 0;
}

/* Whether only folders, or files that are to go, lie on the way to it. */
static bool has_free_way(int top, const struct file_edits *edits, const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		auto_free char *folder = str_ndup(path, (size_t)(slash - path));
		struct stat st;

		if (fstatat(top, folder, &st, AT_SYMLINK_NOFOLLOW) < 0)
			return errno == ENOENT;
		if (!S_ISDIR(st.st_mode))
			return is_deleted(edits, folder);
	}
	return true;
}

static bool is_free(int top, const struct file_edits *edits, const struct file_edit *edit)
{
	const char *path = file_edit_path(edit);
	auto_free char *parent = path_dirname(path);
	auto_close int folder = fs_open_beneath(top, parent, O_PATH | O_DIRECTORY, NULL);
	struct statx stat;

	if (edit->to && !names_are_ordinary(path, edit->to->mode == MODE_LINK))
		return false;
	if (folder < 0)
		return !edit->to || has_free_way(top, edits, path);
	if (statx(folder, path_basename(path), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &stat) < 0)
		return errno == ENOENT;
	if (S_ISDIR(stat.stx_mode))
		return !edit->to || will_be_empty(top, edits, path);
	struct index_stat now = index_stat_of(&stat);
	return edit->from && memcmp(&now, &edit->from->stat, sizeof(now)) == 0;
}

void file_edits_check(int top, const struct file_edits *edits, struct strv *blocked)
{
	VEC_EACH(edit, edits)
		if (!is_free(top, edits, edit))
			strv_add(blocked, file_edit_path(edit));
}

static int delete_file(int top, const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int folder = fs_open_beneath(top, parent, O_PATH | O_DIRECTORY, NULL);

	if (folder >= 0 && unlinkat(folder, path_basename(path), 0) < 0 && errno != ENOENT &&
	    errno != EISDIR)
		return err_sys(err, "cannot delete '%s'", path);
	while (!str_eq(parent, ".")) {
		auto_free char *above = path_dirname(parent);
		auto_close int holder = fs_open_beneath(top, above, O_PATH | O_DIRECTORY, NULL);

		if (unlinkat(holder, path_basename(parent), AT_REMOVEDIR) < 0)
			break;
		str_set(&parent, above);
	}
	return 0;
}

static enum walk_step go_on(struct walker *walker UNUSED, const struct walk_entry *entry UNUSED,
			    struct error *err UNUSED)
{
	return WALK_ON;
}

static int remove_if_empty(struct walker *walker UNUSED, const struct walk_entry *entry,
			   struct error *err UNUSED)
{
	unlinkat(entry->dir_fd, entry->name, AT_REMOVEDIR);
	return 0;
}

/* The content is the open file `from`, or if that is -1, `bytes`. A file that is replaced keeps who
 * may read it. */
static int put_file(int top, const struct entry *entry, int from, const struct buf *bytes,
		    struct error *err)
{
	auto_free char *parent = path_dirname(entry->path);
	auto_close int folder = fs_mkdirs_beneath(top, parent, 0777, err);
	const char *name = path_basename(entry->path);
	bool is_program = entry->mode == MODE_PROGRAM;
	struct stat old = { 0 };

	if (folder < 0)
		return -1;
	if (fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(old.st_mode))
		walk_named(folder, name,
			   &(struct walker){ .visit = go_on, .leave = remove_if_empty }, NULL);
	unlinkat(folder, ARRIVING, 0);
	bool written = entry->mode == MODE_LINK &&
		       symlinkat(bytes->len ? bytes->data : "", folder, ARRIVING) == 0;
	if (entry->mode != MODE_LINK) {
		auto_close int file =
			openat(folder, ARRIVING, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			       is_program ? 0777 : 0666);
		mode_t kept = old.st_mode & DEFFILEMODE;

		written = file >= 0 &&
			  (from >= 0 ? fs_copy_fd(from, file)
				     : fs_write_fd(file, bytes->data, bytes->len)) == 0 &&
			  (!S_ISREG(old.st_mode) ||
			   fchmod(file, is_program ? kept | (kept & 0444) >> 2 : kept) == 0);
	}
	if (written && renameat(folder, ARRIVING, folder, name) == 0)
		return 0;
	error_set_errno(err, "cannot write '%s'", entry->path);
	unlinkat(folder, ARRIVING, 0);
	return -1;
}

/* All of them before any file is touched, so that a missing object changes nothing. */
static FILE *spool_blobs(const struct vault *vault, const struct file_edits *edits,
			 struct error *err)
{
	auto_free char *path = path_join(vault->dir, "moving.blobs");
	auto_close int spool = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	AUTO(oids) missing = { 0 };
	auto_buf wanted = { 0 };

	VEC_EACH(edit, edits)
		if (edit->to)
			*VEC_PUSH(&missing) = hash_to_oid(edit->to->hash, vault->hash_bytes);
	oids_format(&missing, "", &wanted);
	if (spool < 0 || unlink(path) < 0) {
		error_set_errno(err, "cannot create '%s'", path);
		return NULL;
	}
	if (vault_keep_missing(vault, &missing, err) < 0 ||
	    (missing.len && err_set(err, "the object %s has been lost", missing.items->hex) < 0) ||
	    git_run(&vault->git, err, .args = ARGV("cat-file", "--batch=%(objectsize)", "--buffer"),
		    .input = &wanted, .output_fd = &spool) < 0)
		return NULL;
	lseek(spool, 0, SEEK_SET);
	return fdopen(fd_steal(&spool), "r");
}

static int next_blob(FILE *spool, struct buf *bytes, struct error *err)
{
	char line[sizeof("18446744073709551615\n")];
	int64_t size = 0;

	if (!fgets(line, sizeof(line), spool) || !str_to_int(str_trim(line), &size))
		return err_set(err, "git gave too few blobs");
	buf_reserve(bytes, (size_t)size + 1);
	bytes->len = fread(bytes->data, 1, (size_t)size, spool);
	bytes->data[bytes->len] = '\0';
	return bytes->len == (size_t)size && fgetc(spool) == '\n'
		       ? 0
		       : err_set(err, "git gave half a blob");
}

static int write_one(int top, const struct file_edits *edits, const struct file_edit *edit,
		     const struct edit_source *source, FILE *spool, struct strv *blocked,
		     struct error *err)
{
	const struct entry *entry = edit->to;
	auto_close int from = -1;
	auto_buf bytes = { 0 };

	if (spool && next_blob(spool, &bytes, err) < 0)
		return -1;
	if (!is_free(top, &(struct file_edits){ edits->items, 0, 0 }, edit)) {
		strv_add(blocked, entry->path);
		return 0;
	}
	if (spool)
		from = entry->mode == MODE_LINK ? -1 : read_lfs_object(source->space, bytes.data);
	else if (entry->mode == MODE_LINK
			 ? read_file_or_link(source->tree, entry->path, 0, &bytes, err) < 0
			 : (from = fs_open_beneath(source->tree, entry->path, O_RDONLY, err)) < 0)
		return -1;
	return put_file(top, entry, from, &bytes, err);
}

static void close_spool(FILE **spool)
{
	if (*spool)
		fclose(*spool);
}

int file_edits_apply(int top, const struct file_edits *edits, const struct edit_source *source,
		     struct strv *blocked, struct error *err)
{
	__attribute__((cleanup(close_spool))) FILE *spool =
		source->vault && edits->len ? spool_blobs(source->vault, edits, err) : NULL;

	if (source->vault && edits->len && !spool)
		return -1;
	VEC_EACH(edit, edits) {
		if (edit->to)
			continue;
		if (!is_free(top, edits, edit))
			strv_add(blocked, edit->from->path);
		else if (delete_file(top, edit->from->path, err) < 0)
			return -1;
	}
	VEC_EACH(edit, edits)
		if (edit->to && write_one(top, edits, edit, source, spool, blocked, err) < 0)
			return -1;
	return 0;
}
