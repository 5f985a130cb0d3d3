/*
 * Git on a session's tree and private git directory. Both are the agent's to write, and plain
 * `git status` can be made to run its code, so this git runs confined and offline.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "worktree/git/git.h"
#include "worktree/private/workspace.h"

/* Must not be moved once open. */
struct confined_git {
	const struct workspace *space;
	struct workspace_place place;
	struct sandbox sandbox;
	struct git git;
	bool stalled;        /* something in the session has hung its git */
	char *scratch_index; /* GIT_INDEX_FILE=..., for an index that lasts as long as the confined
				git */
};

/* `place` is NULL for the usual one. Both arguments must outlive the confined git. */
int confined_git_open(struct confined_git *confined, const struct workspace *space,
		      const struct workspace_place *place, enum sandbox_access tree_access,
		      struct error *err);
/* Open it without the tree, since a submodule's folder may have been moved or emptied. */
int confined_git_open_bare(struct confined_git *confined, const struct workspace *space,
			   struct error *err);
void confined_git_free(struct confined_git *confined);

/* Run another of the system's programs in its sandbox, for as long as it takes. It must succeed. */
int confined_git_run_program(const struct confined_git *confined, struct proc_spec spec,
			     struct error *err);
/* After a failure: if git has hung, say where, and on what if that can be seen. Returns -1. */
int confined_git_explain_stall(const struct confined_git *confined, struct error *err);

/* Git on the repository whose top folder is `path`: in the tree, unless it is absolute. */
void confined_git_nested(const struct confined_git *confined, const char *path, struct git *git);
/*
 * A confined git of the submodule `space`, now at `path` in the tree, that shares the sandbox of
 * `confined`. It has no place.tree, since the agent can put links on the way there.
 */
void confined_git_submodule(const struct confined_git *confined, const struct workspace *space,
			    const char *path, struct confined_git *inner);
