#include "worktree/git/quarantine.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

int quarantine_open(struct quarantine *quarantine, const char *common_dir, const char *scratch,
		    struct error *err)
{
	auto_free char *borrowed = str_format("%s/objects", common_dir);

	quarantine->objects = str_format("%s/tmp_incoming-%d", scratch, gettid());
	quarantine->git = git_on_host(common_dir);
	strv_set_env(&quarantine->git.env, "GIT_OBJECT_DIRECTORY", quarantine->objects);
	auto_free char *info = path_join(quarantine->objects, "info");
	auto_free char *list = path_join(info, "alternates");
	auto_free char *link = path_join(quarantine->objects, "host");
	if (erase(AT_FDCWD, quarantine->objects, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, info, 0700, err) < 0)
		return -1;
	/* The path may hold a line feed, and libgit2 reads no quoting in that list. */
	if (symlink(borrowed, link) < 0)
		return err_sys(err, "cannot create '%s'", link);
	return fs_create(AT_FDCWD, list, "./host\n", strlen("./host\n"), 0600, err);
}

static int admit_folder(int from_top, int to_top, const char *folder, struct error *err)
{
	auto_close int from = fs_open_dir(from_top, folder, err);
	auto_strv names = { 0 };

	if (from < 0 || fs_list(from, &names, err) < 0)
		return -1;
	if (fs_rename(from_top, folder, to_top, folder, NULL) == 0)
		return fs_sync_dir(to_top, folder, err);
	auto_close int to = fs_open_dir(to_top, folder, err);
	if (to < 0)
		return -1;
	/* An index comes last, since it is what makes a pack visible. */
	for (int indexes = 0; indexes < 2; indexes++)
		VEC_EACH(name, &names)
			if (str_ends(*name, ".idx") == indexes && !str_starts(*name, "tmp_") &&
			    renameat(from, *name, to, *name) < 0)
				return err_sys(err, "cannot store the object file '%s'", *name);
	return fs_sync_dir(to, ".", err);
}

int quarantine_admit(const struct quarantine *quarantine, struct error *err)
{
	auto_close int from = fs_open_dir(AT_FDCWD, quarantine->objects, err);
	auto_close int to = from < 0 ? -1 : fs_open_dir(from, "host", err);
	auto_strv folders = { 0 };

	if (to < 0 || fs_list(from, &folders, err) < 0)
		return -1;
	VEC_EACH(folder, &folders)
		if ((strlen(*folder) == 2 || str_eq(*folder, "pack")) &&
		    admit_folder(from, to, *folder, err) < 0)
			return -1;
	return fs_sync_dir(to, ".", err);
}

void quarantine_free(struct quarantine *quarantine)
{
	if (quarantine->objects)
		erase(AT_FDCWD, quarantine->objects, NULL);
	str_take(&quarantine->objects, NULL);
	git_free(&quarantine->git);
}
