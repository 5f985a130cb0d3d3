/*
 * Git on a session's tree and private git directory. Both are the agent's to write, and plain
 * `git status` can be made to run its code, so this git runs confined and offline.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "worktree/git/git.h"
#include "worktree/private/workspace.h"

/* Must not be moved once open. */
struct view {
	const struct workspace *space;
	struct workspace_place place;
	struct sandbox sandbox;
	struct git git;
	bool stalled;        /* something in the session has hung its git */
	char *scratch_index; /* GIT_INDEX_FILE=..., for an index that lasts as long as the view */
};

/* `place` is NULL for the usual one. Both arguments must outlive the view. */
int view_open(struct view *view, const struct workspace *space, const struct workspace_place *place,
	      enum sandbox_access tree_access, struct error *err);
/* Of the git directory alone. A submodule's folder may have been moved or emptied. */
int view_open_bare(struct view *view, const struct workspace *space, struct error *err);
void view_free(struct view *view);

/* After a failure: if git has hung, say where, and on what if that can be seen. Returns -1. */
int view_explain_stall(const struct view *view, struct error *err);

/* Git on the repository whose top folder is `path`: in the tree, unless it is absolute. */
void view_nested(const struct view *view, const char *path, struct git *git);
/*
 * A view of the submodule `space`, now at `path` in the tree, that shares the sandbox of `view`. It
 * has no place.tree, since the agent can put links on the way there.
 */
void view_submodule(const struct view *view, const struct workspace *space, const char *path,
		    struct view *inner);
