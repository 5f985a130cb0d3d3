/* Removes a session's tree, so that `restore` can bring all of it back. */
#pragma once

#include "sessions/cleanup/assess.h"

struct removal {
	bool force;         /* archive uncommitted work, rather than refuse */
	const char *reason; /* for the record */

	/* If the second check keeps the session after all: why. The error has the detail. */
	enum verdict kept_for;
	int64_t freed_bytes;
	int64_t archived_bytes;
};

/*
 * `assessment` is the first check. This makes the second, with the tree aside, and refuses if the
 * session has become protected or has changed in between. A direct session is only retired.
 * assessment->plan gets what was dropped.
 */
int session_remove(struct store *store, struct assessment *assessment, struct removal *removal,
		   struct error *err);

/* For STATE_REMOVING and STATE_DELETING. The caller holds LOCK_CHANGE. */
int session_remove_undo(struct store *store, struct session *session, struct error *err);
int session_remove_finish(struct store *store, struct session *session, struct error *err);
