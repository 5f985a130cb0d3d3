/*
 * Keeps the two git directories of a worktree session on one commit. They share the tree's files,
 * so only HEAD, the index and the session's branch ever move; no other host branch does.
 */
#pragma once

#include "worktree/private/snapshot.h"

/*
 * Follow whichever side has moved. `snapshot` must have been saved with fetch_save, and is out of
 * date if *took_in is set. What has to wait is no failure, and is left in sync_base_hold.
 */
int publish(const struct confined_git *confined, const struct snapshot *snapshot, bool *took_in,
	    struct error *err);
