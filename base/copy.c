#include "base/copy.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"

struct copier {
	struct walker walker;
	int to;
};

static int copy_link(const struct walk_entry *entry, int to, struct error *err)
{
	auto_free char *target = fs_read_link(entry->dir_fd, entry->name);

	if (!target || symlinkat(target, to, entry->name) < 0)
		return err_sys(err, "cannot copy the link '%s'", entry->path);
	return 0;
}

static int copy_mode(const struct walk_entry *entry, int dir, const char *path, struct error *err)
{
	if (fchmodat(dir, path, entry->stat.stx_mode & ACCESSPERMS, 0) < 0)
		return err_sys(err, "cannot copy the mode of '%s'", entry->path);
	return 0;
}

static int copy_entry(const struct walk_entry *entry, int root, struct error *err)
{
	auto_free char *parent = path_dirname(entry->path);
	auto_close int to = fs_open_beneath(root, parent, O_PATH | O_DIRECTORY, err);
	mode_t mode = entry->stat.stx_mode;

	if (to < 0)
		return -1;
	/* For a folder too: its mode would otherwise go to wherever a link of that name leads. */
	unlinkat(to, entry->name, 0);
	if (S_ISDIR(mode))
		return fs_mkdirs(to, entry->name, (mode & ACCESSPERMS) | S_IRWXU, err);
	if (S_ISLNK(mode))
		return copy_link(entry, to, err);
	if (S_ISFIFO(mode) && mkfifoat(to, entry->name, 0600) < 0)
		return err_sys(err, "cannot copy '%s'", entry->path);
	if (S_ISREG(mode) && fs_copy(entry->dir_fd, entry->name, to, entry->name, err) < 0)
		return -1;
	return S_ISREG(mode) || S_ISFIFO(mode) ? copy_mode(entry, to, entry->name, err) : 0;
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	return copy_entry(entry, CONTAINER_OF(self, struct copier, walker)->to, err) < 0 ? WALK_FAIL
											 : WALK_ON;
}

/* A folder gets its mode last, since that may forbid writing in it. */
static int leave(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	return copy_mode(entry, CONTAINER_OF(self, struct copier, walker)->to, entry->path, err);
}

int copy_tree(int from_dir, const char *from, int to_dir, const char *to, struct error *err)
{
	auto_close int source = fs_open_dir(from_dir, from, err);

	if (source < 0 || fs_mkdirs(to_dir, to, 0777, err) < 0)
		return -1;
	auto_close int target = fs_open_dir(to_dir, to, err);
	struct copier copier = { .walker = { visit, leave }, .to = target };
	return target < 0 ? -1 : walk(source, &copier.walker, err);
}

static int copy_durably(const char *from, const char *to, struct error *err)
{
	if (erase(AT_FDCWD, to, err) < 0 || copy_tree(AT_FDCWD, from, AT_FDCWD, to, err) < 0)
		return -1;
	return flush_path(to, err) < 0 ? -1 : flush_parent(to, err);
}

int move_folder(const char *from, const char *to, struct error *err)
{
	auto_free char *arriving = str_format("%s.sessions-arriving", to);
	auto_free char *copied = str_format("%s.sessions-copied", from);
	struct stat st;

	if (lstat(from, &st) == 0) {
		/* Moving a folder rewrites its "..", which takes the right to write in it. */
		if (S_ISDIR(st.st_mode) && (st.st_mode & S_IRWXU) != S_IRWXU)
			chmod(from, st.st_mode | S_IRWXU);
		if (fs_rename(AT_FDCWD, from, AT_FDCWD, to, NULL) == 0)
			return 0;
		if (errno != EXDEV)
			return err_sys(err, "cannot move '%s' to '%s'", from, to);
		if (copy_durably(from, arriving, err) < 0 ||
		    fs_rename(AT_FDCWD, from, AT_FDCWD, copied, err) < 0)
			return -1;
	}
	if (fs_exists(AT_FDCWD, arriving) && fs_rename(AT_FDCWD, arriving, AT_FDCWD, to, err) < 0)
		return -1;
	return erase_permitted(AT_FDCWD, copied, err);
}

int copy_folder_path(int from, int to, const char *path, int *folder, struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int above = -1;
	struct stat st;

	*folder = fs_open_beneath(to, path, O_PATH | O_DIRECTORY, NULL);
	if (*folder >= 0 || str_eq(parent, path))
		return 0;
	if (copy_folder_path(from, to, parent, &above, err) < 0)
		return -1;
	if (above < 0 || fs_exists(above, path_basename(path)))
		return 0;
	if (fstatat(from, path, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	    mkdirat(above, path_basename(path), (st.st_mode & ACCESSPERMS) | S_IRWXU) < 0)
		return err_sys(err, "cannot copy the folder '%s'", path);
	*folder = fs_open_beneath(to, path, O_PATH | O_DIRECTORY, err);
	return *folder < 0 ? -1 : 0;
}
