/* Files whose content git, an editor, an agent or a build on the host may run. */
#pragma once

#include "worktree/private/workspace.h"

/* Start it zeroed. */
struct runnables {
	char *hooks_path;   /* core.hooksPath, or NULL */
	struct strv called; /* sorted: the files that the user's hooks, filters and drivers name */
};

/* Reads the user's own set-up, in the main checkout. */
void runnables_find(struct runnables *runnables, const struct workspace *space);
/* By its path from the top of a tree alone. */
bool runnable_on_host(const struct runnables *runnables, const char *path);
void runnables_free(struct runnables *runnables);
