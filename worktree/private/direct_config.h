/*
 * The git config that a direct session sees. The repository's own may hold tokens, and the user's
 * global settings are absent inside.
 */
#pragma once

#include "worktree/private/workspace.h"

/* Write it, and a copy of the user's global ignore rules, into the session's folder. */
int direct_config_write(const struct workspace *space, struct error *err);
/* Show both, the config in place of the repository's. */
void direct_config_grant(const struct workspace *space, struct sandbox_policy *policy);
