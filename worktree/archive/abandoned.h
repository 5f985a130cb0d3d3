/*
 * What a session amended or reset away stays in the user's repository, below
 * refs/sessions/ID/kept/, until the session is purged. This measures it.
 */
#pragma once

#include <stdint.h>

#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

/* Those refs of every session of a repository. Start it zeroed; it serves one session after
 * another. */
struct abandoned {
	char *common_dir;
	struct refs refs;
};

/* The bytes of the objects that only this session's such refs hold; 0 if git cannot tell. */
int64_t abandoned_bytes(struct abandoned *known, const struct workspace *space);
void abandoned_free(struct abandoned *known);
