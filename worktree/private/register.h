/*
 * Registers a worktree as `git worktree add --no-checkout --lock` would, by
 * gitrepository-layout(5). Git first opens every other worktree's refs, which with thousands takes
 * hundreds of megabytes.
 */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/private/workspace.h"

/* False if git would write more or other files in a repository with these settings. */
bool register_is_enough(const struct git_settings *settings);

/* As link_create, on a branch of the session's that nobody else has checked out. */
int register_worktree(struct workspace *space, struct error *err);
