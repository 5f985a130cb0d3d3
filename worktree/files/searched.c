#include "worktree/files/searched.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"

/*
 * The record is a list of secret files that ends with an empty one, and then a stamp and a path for
 * each folder. Every path ends with a zero byte.
 */
enum { RECORD_LIMIT = 256 * 1024 * 1024, FOLDERS_AT_A_TIME = 256 };

bool searched_enters(const char *name)
{
	/* Large, and written by package managers. */
	return !str_in(name, ARGV(".git", "node_modules", "site-packages", "__pycache__"));
}

void searched_add(struct searched *searched, int tree, const char *path)
{
	strv_add(&searched->paths, path);
	*VEC_PUSH(searched) =
		(struct searched_folder){ .stamp = stamp_settled(tree, path),
					  .path = searched->paths.items[searched->paths.len - 1] };
}

static void parse(struct searched *searched)
{
	const struct buf *record = &searched->record;
	size_t offset = 0;

	for (const char *path; (path = buf_next_record(record, &offset)) && *path;)
		strv_add(&searched->secrets, path);
	while (offset + sizeof(struct stamp) < record->len) {
		struct searched_folder *folder = VEC_PUSH(searched);

		memcpy(&folder->stamp, record->data + offset, sizeof(folder->stamp));
		offset += sizeof(folder->stamp);
		folder->path = buf_next_record(record, &offset);
	}
}

struct comparison {
	struct parallel job;
	struct searched *searched;
	int tree;
};

static int compare_some(struct parallel *job, size_t index, UNUSED size_t worker,
			UNUSED struct error *err)
{
	const struct comparison *self = CONTAINER_OF(job, struct comparison, job);
	size_t first = index * FOLDERS_AT_A_TIME;

	for (size_t i = first; i < first + FOLDERS_AT_A_TIME && i < self->searched->len; i++) {
		struct searched_folder *folder = &self->searched->items[i];
		struct stamp now = stamp_of(self->tree, folder->path);

		folder->has_changed = !stamp_eq(&folder->stamp, &now);
	}
	return 0;
}

size_t searched_load(struct searched *searched, const char *dir, int tree)
{
	struct comparison comparison = { { compare_some }, searched, tree };
	auto_free char *path = path_join(dir, SEARCHED);
	size_t changed = 0;

	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &searched->record, NULL) < 0)
		return 0;
	parse(searched);
	parallel_each(&comparison.job, searched->len / FOLDERS_AT_A_TIME + 1, NULL);
	VEC_EACH(folder, searched)
		changed += folder->has_changed;
	return changed;
}

void searched_save(const struct searched *searched, const char *dir)
{
	auto_free char *path = path_join(dir, SEARCHED);
	auto_buf record = { 0 };

	strv_to_records(&searched->secrets, &record);
	buf_add_record(&record, "");
	VEC_EACH(folder, searched) {
		buf_add(&record, &folder->stamp, sizeof(folder->stamp));
		buf_add_record(&record, folder->path);
	}
	/* A tree of few folders is searched as quickly as a record is written. */
	if (searched->len < FOLDERS_AT_A_TIME / 8 ||
	    fs_replace(AT_FDCWD, path, record.data, record.len, 0600, NULL) < 0)
		unlink(path);
}

/* Those on the way to `path` that are not on the way to `before`. False if one is not entered. */
static bool add_parents(struct searched *searched, int tree, const char *path, const char *before)
{
	for (const char *end = path; (end = strchr(end, '/')); end++) {
		size_t len = (size_t)(end - path);

		if (strncmp(path, before, len + 1) == 0)
			continue;
		auto_free char *folder = str_ndup(path, len);
		if (!searched_enters(path_basename(folder)))
			return false;
		searched_add(searched, tree, folder);
	}
	return true;
}

/* Its next reader then reads the folder itself. */
static void add_unread(struct searched *searched, int tree, const char *path)
{
	searched_add(searched, tree, path);
	searched->items[searched->len - 1].stamp = (struct stamp){ 0 };
}

void searched_save_checkout(const struct index *index, const char *dir, int tree)
{
	AUTO(searched) searched = { 0 };
	const char *before = "";

	add_unread(&searched, tree, "");
	VEC_EACH(entry, index) {
		const char *name = path_basename(entry->path);

		if (!add_parents(&searched, tree, entry->path, before))
			continue;
		before = entry->path;
		if (S_ISREG(entry->mode) && secret_is_hidden_file(name))
			strv_add(&searched.secrets, entry->path);
		if (!S_ISREG(entry->mode) && !S_ISLNK(entry->mode) && searched_enters(name))
			add_unread(&searched, tree, entry->path);
	}
	searched_save(&searched, dir);
}

void searched_free(struct searched *searched)
{
	VEC_FREE(searched);
	strv_free(&searched->secrets);
	strv_free(&searched->paths);
	buf_free(&searched->record);
}
