/* Captures a session's tree under its settings, and makes checkpoints of it. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/config/denied_paths.h"
#include "sessions/store/locks.h"
#include "sessions/store/session.h"
#include "worktree/checkpoint/capture.h"
#include "worktree/checkpoint/checkpoints.h"

/* Start it zeroed, and do not move it. It holds LOCK_SYNC. */
struct session_capture {
	const struct session *session;
	struct lock lock;
	struct config config;
	struct denied_paths denied;
	struct capture capture;
	struct checkpoints checkpoints; /* empty until session_capture_load */
};

/* Read the tree as it is now. */
int session_capture_take(struct session_capture *now, const struct store *store,
			 const struct session *session, struct error *err);
/* Only prepare for capture_take. */
int session_capture_open(struct session_capture *now, const struct store *store,
			 const struct session *session, struct error *err);
int session_capture_load(struct session_capture *now, struct error *err);
/* Make the captured state the checkpoints' position, and save them. `message` may be NULL. */
int session_capture_save(struct session_capture *now, struct store *store,
			 enum checkpoint_cause cause, const char *message, struct error *err);
/* Fails, with the remedy, unless there is a checkpoint of that number. */
int session_capture_find(const struct session_capture *now, int64_t number,
			 const struct checkpoint **found, struct error *err);
void session_capture_free(struct session_capture *now);

/* The base as the host has it now. Unset if it is gone, or is only the session's own branch. */
struct oid session_base_tip(const struct session *session);
/* The base's upstream was here, and counts as its tip until the base itself has caught up. */
int session_note_fetched_base(const struct session *session, const struct oid *commit,
			      struct error *err);
/* HEAD or, while a rebase is stopped, the commit that is being rebased. */
struct oid session_work_tip(struct session_capture *now);
/* Fails for a direct session, and for one that has no tree. */
int session_require_checkpoints(const struct session *session, const char *verb, struct error *err);
