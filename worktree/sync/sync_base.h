/* Where a worktree's two sides last agreed, which tells which of them has moved since. */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

struct sync_base {
	struct git_head host; /* the host-side HEAD, whose commit was the private HEAD's too */
	struct oid branch;    /* the session's branch on the host */
	struct oid pending;   /* a commit that was being published, perhaps in part */
};

int sync_base_load(const struct workspace *space, struct sync_base *sync_base, struct error *err);
int sync_base_save(const struct workspace *space, const struct sync_base *sync_base,
		   struct error *err);
/* Record that both sides are on the session's branch, at the base commit. */
int sync_base_begin(const struct workspace *space, struct error *err);
void sync_base_free(struct sync_base *sync_base);

/* Why the sides cannot be brought together for now; NULL once they can. The caller frees. */
char *sync_base_hold(const struct workspace *space);
int sync_base_set_hold(const struct workspace *space, const char *reason, struct error *err);
