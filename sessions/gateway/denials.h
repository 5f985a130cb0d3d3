/* What a session was refused. The record is a file of bounded size in its folder. */
#pragma once

#include "worktree/workspace.h"

enum denial_kind {
	DENIAL_CONNECTION,
	DENIAL_PUSH,
};

/* From any thread. `what` is the destination or ref, and `rule` says what blocked it. */
void denials_record(const struct workspace *space, enum denial_kind kind, const char *what,
		    const char *rule);
