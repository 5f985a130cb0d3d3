/* Removes a session's tree, so that `restore` can bring it back. remove.c lists the states. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/archive/proof.h"
#include "worktree/git/checkouts.h"

/* Why the second check kept a session after all. The error has the detail. */
enum removal_obstacle {
	OBSTACLE_UNREADABLE,
	OBSTACLE_PINNED,
	OBSTACLE_ACTIVE,
	OBSTACLE_UNCOMMITTED,
	OBSTACLE_NEW_COMMITS,
};

struct removal {
	/* The caller sets these. */
	struct oid tip;              /* what the first check saw at HEAD */
	struct oid merged_branch;    /* the session's branch, if all of it is merged */
	bool force;                  /* archive uncommitted work, rather than refuse */
	const char *reason;          /* for the record */
	struct drop_plan *plan;      /* is replaced by what was dropped */
	struct checkouts *checkouts; /* optional; shared by a series of removals */

	enum removal_obstacle obstacle;
	int64_t freed_bytes;
	int64_t archived_bytes;
};

/*
 * Refuses if the session has become protected or has changed since the first check. A direct
 * session is only retired.
 */
int session_remove(struct store *store, struct session *session, struct removal *removal,
		   struct error *err);

/* For STATE_REMOVING and STATE_DELETING. The caller holds LOCK_CHANGE. */
int session_remove_undo(struct store *store, struct session *session, struct error *err);
int session_remove_finish(struct store *store, struct session *session, struct checkouts *known,
			  struct error *err);
