#include "worktree/checkout/written.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "worktree/checkout/fill.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"

int written_save(const struct workspace *space, const struct buf *file, struct error *err)
{
	auto_free char *path = path_join(space->dir, WRITTEN);

	return fs_replace(AT_FDCWD, path, file->data, file->len, 0600, err);
}

void written_load(const struct workspace *space, struct index *written)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->dir, NULL);

	if (dir >= 0 &&
	    index_read_named(written, dir, WRITTEN, strlen(space->base_commit) / 2, NULL) < 0)
		index_free(written);
}

/* A filesystem's journal saves a file's times before its bytes. Any edit would have moved them. */
static bool is_damaged(int tree, const struct index *written, const struct index_entry *entry)
{
	auto_close int fd = fs_open_beneath(tree, entry->path, O_RDONLY, NULL);
	struct statx stat;

	if (fd < 0 || !S_ISREG(entry->mode) ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &stat) < 0)
		return false;
	stat.stx_size = entry->stat.size;
	return index_entry_is_fresh(written, entry, &stat) &&
	       !hash_file_is_blob(fd, entry->hash, written->hash_bytes);
}

int written_mend(const struct workspace *space, size_t *mended, struct error *err)
{
	auto_close int tree = open(space->tree, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO(index) written = { 0 };
	AUTO(git) host = { 0 };
	auto_buf file = { 0 };
	size_t before = *mended;

	written_load(space, &written);
	auto_free bool *whole = mem_alloc(written.len + 1);
	if (hash_load(err) < 0)
		return -1;
	for (size_t i = 0; tree >= 0 && i < written.len; i++) {
		const char *path = written.items[i].path;

		whole[i] = !is_damaged(tree, &written, &written.items[i]);
		if (whole[i])
			continue;
		auto_free char *parent = path_dirname(path);
		auto_close int dir = fs_open_beneath(tree, parent, O_DIRECTORY, err);
		if (dir < 0 || unlinkat(dir, path_basename(path), 0) < 0)
			return err_sys(err, "cannot replace '%s/%s'", space->tree, path);
		++*mended;
	}
	if (*mended == before)
		return 0;
	host = git_on_host(space->common_dir);
	if (fill_entries(space, tree, &host, &written, whole, &(int64_t){ 0 }, err) < 0)
		return -1;
	record_format(&written, &file);
	return written_save(space, &file, err);
}
