/* Where a worktree's two sides last agreed, which tells which of them has moved since. */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

struct agreement {
	struct git_head host; /* the host-side HEAD, whose commit was the private HEAD's too */
	struct oid branch;    /* the session's branch on the host */
	struct oid pending;   /* a commit that was being published, perhaps in part */
};

int agreement_load(const struct workspace *space, struct agreement *agreement, struct error *err);
int agreement_save(const struct workspace *space, const struct agreement *agreement,
		   struct error *err);
/* Both sides are on the session's branch, at the base commit. */
int agreement_begin(const struct workspace *space, struct error *err);
void agreement_free(struct agreement *agreement);

/* Why the sides cannot be brought together for now; NULL once they can. The caller frees. */
char *agreement_hold(const struct workspace *space);
int agreement_set_hold(const struct workspace *space, const char *reason, struct error *err);
