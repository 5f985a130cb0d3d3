/* The branch names under which a session's work may be on a remote. */
#pragma once

#include "worktree/snapshot.h"

/*
 * The branch that it is on, the one it began on, their upstreams on either side, and remote
 * branches at its tip. The first is the likeliest. A name proves nothing; it says where to look.
 */
int pushed_names(const struct view *view, const struct snapshot *snapshot, struct strv *names,
		 struct error *err);
