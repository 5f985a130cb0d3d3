#include "worktree/lfs.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/oid.h"

#define OBJECTS "lfs/objects"

struct saver {
	struct walker walker;
	const struct workspace *space;
};

/* The copy is checked, since the original is the agent's to change at any moment. */
static int check_copy(const char *path, const char *name, struct error *err)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct proc_spec spec = { .argv = ARGV("sha256sum"),
				  .env = proc_environ(),
				  .input_fd = &fd };
	AUTO(proc_result) result = { 0 };

	if (fd < 0 || fchmod(fd, 0644) < 0 || fsync(fd) < 0)
		return err_sys(err, "cannot write '%s'", path);
	if (proc_run(&spec, &result, err) < 0)
		return -1;
	if (result.status != 0)
		return err_set(err, "sha256sum failed: %s", str_trim(result.diagnostics.data));
	return str_starts(result.out.data, name)
		       ? 0
		       : err_set(err, "its content does not match its name");
}

char *lfs_object_path(const char *common_dir, const char *name)
{
	return str_format("%s/" OBJECTS "/%.2s/%.2s/%s", common_dir, name, name + 2, name);
}

int lfs_take(const char *common_dir, const char *name, int source, const char *writer,
	     struct error *err)
{
	auto_free char *path = lfs_object_path(common_dir, name);
	auto_free char *folder = path_dirname(path);
	auto_free char *partial = str_format("%s-%s.tmp", path, writer);
	auto_free char *opened = str_format("/proc/self/fd/%d", source);

	unlink(partial);
	if (fs_mkdirs(AT_FDCWD, folder, 0777, err) < 0 ||
	    fs_copy(AT_FDCWD, opened, AT_FDCWD, partial, err) < 0)
		return -1;
	int outcome = check_copy(partial, name, err);
	if (outcome == 0 && link(partial, path) < 0 && errno != EEXIST)
		outcome = err_sys(err, "cannot write '%s'", path);
	unlink(partial);
	return outcome;
}

static int save_object(const struct workspace *space, const struct walk_entry *entry,
		       struct error *err)
{
	auto_free char *path = lfs_object_path(space->common_dir, entry->name);

	if (fs_exists(AT_FDCWD, path))
		return 0;
	auto_close int source = fs_open_beneath(entry->dir_fd, entry->name, O_RDONLY, err);
	if (source < 0)
		return -1;
	return lfs_take(space->common_dir, entry->name, source, path_basename(space->dir), err);
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry, struct error *err)
{
	struct oid oid;

	if (!S_ISREG(entry->stat.stx_mode) || !oid_parse(&oid, entry->name) ||
	    strlen(entry->name) != OID_SHA256_HEX || !str_eq(oid.hex, entry->name))
		return WALK_ON;
	if (save_object(CONTAINER_OF(self, struct saver, walker)->space, entry, err) < 0)
		return err_wrap(err, "cannot save the LFS object %s", entry->name);
	return WALK_ON;
}

int lfs_save(const struct view *view, struct error *err)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, view->place.git_dir, err);
	struct saver saver = { .walker.visit = visit, .space = view->space };

	if (git_dir < 0)
		return -1;
	auto_close int objects = fs_open_beneath(git_dir, OBJECTS, O_DIRECTORY, NULL);
	if (objects < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read the session's LFS objects");
	return walk(objects, &saver.walker, err);
}
