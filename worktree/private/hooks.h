/* Gives a new session the user's git hooks, from wherever they are kept. */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/private/workspace.h"

/* In a private git directory: a copy of the folder that core.hooksPath names outside the tree. */
#define HOOKS_FROM_ELSEWHERE "user-hooks"

/*
 * Into the open private git directory `dir`, whose config has been written. With `none`, git is
 * told to run no hook, not even from a folder in the tree.
 */
int hooks_copy(const struct workspace *space, const struct git_settings *settings, bool none,
	       int dir, struct error *err);
/*
 * Once the tree is there: copy what hook managers keep in the checkout and git ignores, and make a
 * hook that is a link into the checkout lead into the tree.
 */
int hooks_complete(const struct workspace *space, const struct git_settings *settings,
		   struct error *err);
