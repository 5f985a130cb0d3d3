/* Brings the uncommitted work of one of the user's checkouts into a new tree of the same commit. */
#pragma once

#include "base/path.h"
#include "worktree/git/repo.h"
#include "worktree/private/workspace.h"

/*
 * `top` is that checkout, which stays as it is. Files are copied byte for byte, and what is staged
 * there is staged in the private index. `left_out` gains each path that stays behind: a submodule,
 * a nested repository, an untracked .env file, or one for which `denied`, which may be NULL, holds.
 */
int uncommitted_copy(const struct repo *repo, const char *top, const struct workspace *space,
		     const struct path_test *denied, struct strv *left_out, struct error *err);
