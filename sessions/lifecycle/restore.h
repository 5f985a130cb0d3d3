/* Brings a removed session back, at its old path. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/git/repo.h"

/*
 * `name` is a new name for it, or NULL. If its repository is gone, it goes to `here`, provided that
 * this has its base commit. After a failure it is still removed, and still whole.
 */
int session_restore(struct store *store, struct session *session, const struct repo *here,
		    const char *name, struct error *err);
/* Find a removed session of that name which could go to `here` in that way. */
bool restore_find_homeless(struct store *store, const struct repo *here, const char *name,
			   struct session *session);

/* For STATE_RESTORING and STATE_PLACING. The caller holds LOCK_CHANGE. */
int session_restore_undo(struct store *store, struct session *session, struct error *err);
int session_restore_finish(struct store *store, struct session *session, struct error *err);
