/* Makes a private git directory from the host's repository. No agent may be running in it. */
#pragma once

#include "worktree/refs.h"
#include "worktree/workspace.h"

/* A whole new one, on the session's branch at its base commit, with no index yet. */
int seed_git_dir(const struct workspace *space, struct error *err);

/*
 * Give `git_dir` new, empty objects that borrow from the pool, and the host's refs with `own` over
 * them. Whatever objects and refs it had are deleted.
 */
int seed_objects_and_refs(const struct workspace *space, const char *git_dir,
			  const struct refs *own, struct error *err);
/* Just delete them. */
int seed_drop_objects_and_refs(const char *git_dir, struct error *err);

/* Leave a freshly seeded directory with no hooks: neither the host's nor a folder in the tree. */
int seed_drop_hooks(const struct workspace *space, struct error *err);
