/* Brings a removed session back, at its old path. */
#pragma once

#include "sessions/session.h"

/* `name` is a new name for it, or NULL. After a failure it is still removed, and still whole. */
int session_restore(struct store *store, struct session *session, const char *name,
		    struct error *err);

/* For STATE_RESTORING and STATE_PLACING. The caller holds LOCK_CHANGE. */
int session_restore_undo(struct store *store, struct session *session, struct error *err);
int session_restore_finish(struct store *store, struct session *session, struct error *err);
