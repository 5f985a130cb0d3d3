/* Tells without starting a sandbox that a session has no commits. */
#pragma once

#include "worktree/private/workspace.h"

/*
 * Whether HEAD is on the session's branch and that is at the base commit, in the private git
 * directory and, for a worktree, on the host. False if a look at the plain files cannot tell.
 */
bool unmoved_from_base(const struct workspace *space);
