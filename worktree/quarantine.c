#include "worktree/quarantine.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/erase.h"

int quarantine_open(struct quarantine *quarantine, const char *common_dir, const char *scratch,
		    struct error *err)
{
	auto_free char *borrowed = str_format("%s/objects", common_dir);

	quarantine->objects = str_format("%s/incoming-%d", scratch, gettid());
	git_on_host(&quarantine->git, common_dir);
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

void quarantine_free(struct quarantine *quarantine)
{
	if (quarantine->objects)
		erase(AT_FDCWD, quarantine->objects, NULL);
	str_take(&quarantine->objects, NULL);
	git_free(&quarantine->git);
}
