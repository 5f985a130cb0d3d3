/*
 * Moves a branch of the user's forward, with the checkout that has it. Git never sees that
 * checkout's files, since it would run filters, which the commits may have rewritten. We copy them
 * from a merge tree, and git moves only the index and the ref:
 *
 *   1. Take the checkout's index.lock, so that the user's own git waits or fails.
 *   2. Prove that nothing of theirs is in the way.
 *   3. Move the ref, by compare-and-swap. Up to here, nothing has changed.
 *   4. Write the files and the index, and let the lock go.
 */
#pragma once

#include "worktree/merge/merge_tree.h"

enum base_move_outcome {
	BASE_MOVED,     /* or, for base_move_check, it could be */
	BASE_BUSY,      /* see `obstacle` */
	BASE_OVERTAKEN, /* the branch is no longer at `from` */
};

/* The caller sets all but the last three. */
struct base_move {
	const char *branch; /* a full name */
	struct oid from, to;
	const struct merge_tree *tree; /* has the files of `to` */
	const char *store; /* a checkout below this is a session's, and is never changed */

	enum base_move_outcome outcome;
	char *obstacle;
	struct strv submodules; /* whose commit moves, and whose files do not */
};

/* Steps 1 and 2 alone. */
int base_move_check(struct base_move *move, struct error *err);
int base_move_run(struct base_move *move, struct error *err);
/* After a crash: step 4 if the ref has moved. `obstacle` then names files that have been edited
 * since. */
int base_move_finish(struct base_move *move, struct error *err);
void base_move_free(struct base_move *move);
