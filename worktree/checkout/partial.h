/* Partial clones, which lack objects that a remote has promised. We never fetch those unasked. */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/git/repo.h"
#include "worktree/private/workspace.h"

bool partial_is_set_up(const struct git_settings *settings);

/*
 * Make sure that the pool has what a checkout of the base needs, between seeding and the checkout.
 * What is missing is downloaded through `repo`, and is an error if that is NULL.
 */
int partial_provide(const struct workspace *space, const struct repo *repo, struct error *err);
