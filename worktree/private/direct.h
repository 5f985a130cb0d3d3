/* The user's own checkout as a session's tree. The agent may write its files, but not .git. */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/private/workspace.h"

/*
 * The git config that a direct session sees. The repository's own may hold tokens, and the user's
 * global settings are absent inside.
 */

/* Write it, and a copy of the user's global ignore rules, into the session's folder. */
int direct_config_write(const struct workspace *space, struct error *err);

/* Keep our own edits from uncovering the real one. Adds a note if that holds a secret. */
struct gitconfig_pin *direct_config_pin(const struct workspace *space, struct strv *notes);

/* Fails unless the tree is still a checkout whose .git leads to space->link. */
int direct_check(const struct workspace *space, struct error *err);

/*
 * Grant the tree, with every git directory and .git file in it or behind it read-only and fixed in
 * place. Where a writable tree cannot be searched for them, that part of it is read-only.
 */
void direct_grant(const struct workspace *space, enum sandbox_access tree_access,
		  struct sandbox_policy *policy);
