#include "worktree/sync/stale_locks.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/private/submodule.h"

struct lock_search {
	struct walker walker;
	const char *folder;
	bool delete;
	struct strv *paths;
};

/* Anywhere else, a file with this ending may be anyone's, such as a package manager's. */
static bool is_lock(const struct lock_search *search, const struct walk_entry *entry)
{
	if (!str_ends(entry->name, ".lock"))
		return false;
	return str_starts(entry->path, "refs/") || strstr(search->folder, "/refs/") ||
	       str_ends(entry->name, "HEAD.lock") ||
	       str_in(entry->name,
		      ARGV("index.lock", "config.lock", "packed-refs.lock", "shallow.lock"));
}

static enum walk_step visit(struct walker *self, const struct walk_entry *entry,
			    UNUSED struct error *err)
{
	const struct lock_search *search = CONTAINER_OF(self, struct lock_search, walker);

	if (S_ISDIR(entry->stat.stx_mode))
		return str_in(entry->path, ARGV("objects", "hooks", "lfs")) ? WALK_SKIP : WALK_ON;
	if (!is_lock(search, entry))
		return WALK_ON;
	if (search->paths)
		strv_add_owned(search->paths, path_join(search->folder, entry->path));
	if (search->delete)
		unlinkat(entry->dir_fd, entry->name, 0);
	return WALK_ON;
}

void stale_locks_in(const char *folder, bool delete, struct strv *paths)
{
	struct lock_search search = {
		{ .visit = visit, .skip_unreadable = true, .types_only = true },
		folder,
		delete,
		paths
	};
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, NULL);

	if (dir >= 0)
		walk(dir, &search.walker, NULL);
}

void stale_locks_of_session(const struct workspace *space, bool delete, struct strv *paths)
{
	AUTO(submodules) submodules = { 0 };

	stale_locks_in(space->private_git_dir, delete, paths);
	submodules_load(space, &submodules, NULL);
	VEC_EACH(submodule, &submodules)
		if (!submodule_side_is_hosted(submodule->sides))
			stale_locks_in(submodule->sides->private_git_dir, delete, paths);
}
