#include "base/flush.h"

#include <errno.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/trace.h"
#include "base/walk.h"

struct flush_list {
	struct walker walker;
	struct strv paths;
};

static void flush_list_free(struct flush_list *list)
{
	strv_free(&list->paths);
}

/* Writing begins for all files before any is waited for, so that they share one journal commit. */
static enum walk_step begin_writing(struct walker *self, const struct walk_entry *entry,
				    struct error *err)
{
	struct flush_list *list = CONTAINER_OF(self, struct flush_list, walker);

	if (!S_ISREG(entry->stat.stx_mode) && !S_ISDIR(entry->stat.stx_mode))
		return WALK_ON;
	auto_close int fd = fs_open_beneath(entry->dir_fd, entry->name, O_RDONLY, err);
	if (fd < 0 || list->paths.len == FLUSH_MAX_FILES)
		return WALK_FAIL;
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	strv_add(&list->paths, entry->path);
	return WALK_ON;
}

int flush_files(const char *root, const struct strv *paths, struct error *err)
{
	auto_close int top = paths->len ? fs_open_dir(AT_FDCWD, root, err) : -1;

	if (top < 0)
		return paths->len ? -1 : 0;
	if (paths->len > FLUSH_MAX_FILES)
		return syncfs(top) < 0 ? err_sys(err, "cannot write '%s'", root) : 0;
	VEC_EACH(path, paths) {
		auto_close int fd = fs_open_beneath(top, *path, O_RDONLY, NULL);

		if (fd >= 0 && fsync(fd) < 0 && errno != EINVAL)
			return err_sys(err, "cannot write '%s/%s'", root, *path);
	}
	return 0;
}

int flush_path(const char *path, struct error *err)
{
	TRACE_STEP();
	AUTO(flush_list) list = { .walker = { .visit = begin_writing, .types_only = true } };
	auto_close int top = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (top < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open '%s'", path);
	if (fs_is_dir(top, ".") && walk(top, &list.walker, NULL) < 0)
		return syncfs(top) < 0 ? err_sys(err, "cannot write '%s'", path) : 0;
	if (flush_files(path, &list.paths, err) < 0)
		return -1;
	return fsync(top) < 0 ? err_sys(err, "cannot write '%s'", path) : 0;
}

int flush_parent(const char *path, struct error *err)
{
	auto_free char *parent = path_dirname(path);

	return fs_sync_dir(AT_FDCWD, parent, err);
}
