#include "sessions/policy/preview.h"

#include "base/path.h"
#include "base/str.h"

/* Stands for its id and its name. */
#define NEW_ID "NEW"

void session_preview(const struct store *store, const struct scope *scope, bool sandboxed,
		     struct session *session)
{
	const struct repo *repo = &scope->repo;
	struct workspace *space = &session->space;
	auto_free char *dir = path_join(store->root, "s/" NEW_ID);

	session->row = (struct session_row){ .repo_id = scope->repo_id,
					     .repo_path = str_dup(repo->path),
					     .host_git_dir = str_dup(repo->common_dir),
					     .sandboxed = sandboxed };
	workspace_name(space, dir, 0, NEW_ID);
	space->common_dir = str_dup(repo->common_dir);
	space->checkout = str_dup(repo->path);
	space->tree = path_join(dir, "tree");
	space->link = path_join(repo->common_dir, "worktrees/" NEW_ID);
	space->pool = path_join(store->root, "pools/" NEW_ID);
}
