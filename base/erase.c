#include "base/erase.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

/*
 * By descriptor, so that a link put in the folder's place changes nothing outside. Only O_PATH can
 * open a folder of mode 000, and fchmod refuses that kind. If this fails, so does the deletion.
 */
static void make_accessible(const struct walk_entry *entry)
{
	if ((entry->stat.stx_mode & S_IRWXU) == S_IRWXU)
		return;
	auto_close int fd =
		openat(entry->dir_fd, entry->name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return;
	auto_free char *handle = str_format("/proc/self/fd/%d", fd);
	chmod(handle, S_IRWXU);
}

static int refuse_mount(const struct walk_entry *entry, struct error *err)
{
	return err_set(err, "cannot delete '%s': it is a mount point; unmount it first",
		       entry->path);
}

static int delete_entry(const struct walker *eraser, const struct walk_entry *entry, int flags,
			struct error *err)
{
	if (unlinkat(entry->dir_fd, entry->name, flags) == 0 || errno == ENOENT)
		return 0;
	if (eraser->skip_unreadable && (errno == EACCES || errno == EPERM || errno == ENOTEMPTY))
		return 0;
	int cause = errno;
	struct walk_entry examined = *entry;
	if (cause == EBUSY && walk_examine(&examined) == 0 && examined.is_mount)
		return refuse_mount(entry, err);
	errno = cause;
	return err_sys(err, "cannot delete '%s'", entry->path);
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	if (entry->is_mount)
		return refuse_mount(entry, err);
	if (!S_ISDIR(entry->stat.stx_mode))
		return delete_entry(self, entry, 0, err) < 0 ? WALK_FAIL : WALK_ON;
	make_accessible(entry);
	return WALK_ON;
}

static int leave(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	return delete_entry(self, entry, AT_REMOVEDIR, err);
}

static int erase_as(bool tolerant, int dir_fd, const char *name, struct error *err)
{
	struct walker eraser = { .visit = visit,
				 .leave = leave,
				 .skip_unreadable = tolerant,
				 .threaded = true,
				 .waits_for_disk = true,
				 .types_only = true };

	return walk_named(dir_fd, name, &eraser, err);
}

int erase(int dir_fd, const char *name, struct error *err)
{
	return erase_as(false, dir_fd, name, err);
}

int erase_permitted(int dir_fd, const char *name, struct error *err)
{
	return erase_as(true, dir_fd, name, err);
}

int erase_below(const char *root, const char *const *paths, struct error *err)
{
	auto_close int top = *paths ? fs_open_dir(AT_FDCWD, root, err) : -1;

	if (*paths && top < 0)
		return -1;
	for (; *paths; paths++) {
		auto_free char *parent = path_dirname(*paths);
		auto_close int dir = fs_open_beneath(top, parent, O_DIRECTORY, NULL);

		if (dir >= 0 && faccessat(dir, ".", W_OK, 0) == 0 &&
		    erase_permitted(dir, path_basename(*paths), err) < 0)
			return err_wrap(err, "in '%s'", root);
	}
	return 0;
}
