/*
 * What may be destroyed. Every file of a session is kept unless one of these is proven of it:
 *
 *   1. It is tracked, and restoring would write the same bytes (proof_tracked.h).
 *   2. It is in an ignored folder that only a tool writes.
 *   3. We copied it in, the checkout has the same bytes, and it is too large for the allowance.
 *   4. It is scratch, and past the allowance (proof_scratch.h).
 *
 * Whatever these say, a repository stays, unless it is in the tree and has been shown to be saved.
 * Removal, trimming, the budget and every dry run go by proof_make_plan.
 */
#pragma once

#include <time.h>

#include "worktree/inspect/tree_scan.h"

enum area {
	AREA_TREE,
	AREA_HOME,
	AREA_TMP,
	AREA_COUNT,
};

/* Something that goes for good, named as the agent sees it: "dist/a.js", "~/.cache", "/tmp/x". */
struct drop {
	char *path;
	int64_t bytes;
	bool partial; /* some of this folder stays, and what goes is too much to list */
};

struct drops {
	struct drop *items;
	size_t len, cap;
};

struct drop_plan {
	struct timespec scanned;        /* a tracked file that has changed since then stays */
	struct strv tracked;            /* files that restore writes again; sorted */
	struct strv recipes;            /* for those that are not their blobs, see recipes.h */
	struct strv doomed[AREA_COUNT]; /* what goes with all that is below it; sorted */

	/* The rest is for telling the user. */
	struct drops drops;
	struct strv caches; /* the caches that lose anything, named as drops are */
	struct strv
		foreign; /* folders in caches that stay, since only another user can delete them */
	int64_t freed_bytes;  /* by the drops, apart from files with a hard link elsewhere */
	int64_t spared_bytes; /* what stays of the tree, beyond the scan's lasting_bytes */
};

enum proof_purpose {
	PROOF_REMOVE,  /* this also pins the LFS objects that the plan relies on */
	PROOF_PREVIEW, /* of a removal */
	PROOF_TRIM,    /* the session goes on, so only the caches of its tree and home may go */
	PROOF_RETIRE,  /* the tree is the user's own, so only temp files may go */
};

struct proof_request {
	enum proof_purpose purpose;
	const struct workspace *space;
	const struct confined_git *confined; /* these two are not needed for PROOF_RETIRE */
	const struct tree_scan *scan;
	bool unsaved; /* there is uncommitted work, so no repository counts as saved */
};

/* Deletes nothing. Start `plan` zeroed, but for `scanned`. */
int proof_make_plan(const struct proof_request *request, struct drop_plan *plan, struct error *err);
/* Free all but the part that is for telling the user. */
void drop_plan_shrink(struct drop_plan *plan);
void drop_plan_free(struct drop_plan *plan);

/* The time to put in a plan: take it before the scan. */
struct timespec proof_now(void);

/* A path of an area, as drops are named. The caller frees. */
char *area_name(enum area area, const char *path);
/* A missing file holds none. */
int drops_save(const struct drops *drops, const char *path, struct error *err);
void drops_load(struct drops *drops, const char *path);
int64_t drops_bytes(const struct drops *drops);
void drops_free(struct drops *drops);
