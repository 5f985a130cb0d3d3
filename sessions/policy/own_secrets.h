/*
 * Which of a tree's `.env` files are the session's own, and so need no mask. One is if it was
 * written while the sandbox ran, where the agent could read it anyway, and has not changed since.
 * The file `own-secrets` in the session's folder carries that from the end of one run to the next.
 */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/private/workspace.h"

/* What was known when a sandbox started. Paths are relative to the tree. Start it zeroed. */
struct secret_owners {
	struct strv own;                  /* each change time, a space, and the path */
	struct strv users;                /* the other files, and all that is masked */
	int64_t began, ended;             /* in nanoseconds, on the clock of change times */
	struct gitconfig_pin *config_pin; /* a direct session holds it for the run; or NULL */
};

/* Call it before the sandbox starts. */
void secret_owners_begin(struct secret_owners *now);
/* Take the session's own out of `found`. `now` may be NULL. */
void secret_owners_sort(const struct workspace *space, struct strv *found,
			struct secret_owners *now);
/* Call it once nothing runs in the sandbox. If it fails, more is masked at the next start. */
void secret_owners_end(const struct workspace *space, struct secret_owners *now);
/* Return once a file that changes can no longer get a time that lies within the run. */
void secret_owners_settle(const struct workspace *space, const struct secret_owners *now);
void secret_owners_free(struct secret_owners *owners);
