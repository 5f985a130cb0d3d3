/*
 * Git on a session's tree and private git directory. Both are the agent's to write, and plain
 * `git status` can be made to run its code, so this git runs confined and offline.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "worktree/git.h"
#include "worktree/workspace.h"

/* Must not be moved once open. */
struct view {
	const struct workspace *space;
	struct workspace_place place;
	struct sandbox sandbox;
	struct git git;
	char *scratch_index; /* GIT_INDEX_FILE=..., for an index that lasts as long as the view */
};

/* `place` is NULL for the usual one. Both arguments must outlive the view. */
int view_open(struct view *view, const struct workspace *space, const struct workspace_place *place,
	      enum sandbox_access tree_access, struct error *err);
void view_free(struct view *view);

/* Git on the repository whose top folder is `path` in the tree. */
void view_nested(const struct view *view, const char *path, struct git *git);
