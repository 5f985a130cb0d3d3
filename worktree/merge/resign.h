/* Signs, on the host, the commits that a rebase or merge has made in a sandbox. */
#pragma once

#include "worktree/git/oid.h"
#include "worktree/private/workspace.h"

/*
 * If the user signs commits, sign each of their unsigned ones that *tip has and `base` lacks, and
 * set *tip to the result. Commits that `settled` reaches stay as they are; it may be unset.
 */
int resign(const struct workspace *space, const struct oid *base, const struct oid *settled,
	   struct oid *tip, struct error *err);
