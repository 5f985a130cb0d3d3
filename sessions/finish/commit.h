/* Commits a session's uncommitted work for the user, inside, with the hooks and the signature. */
#pragma once

#include "sessions/store/session.h"

/* Does nothing if there is none. Refused while the agent is working, and in a stopped rebase. */
int session_commit_all(struct store *store, struct session *session, const char *message,
		       struct error *err);
/* Fails, with the remedy, if a rebase or the like has stopped half-way in it. */
int session_require_no_operation(const struct session *session, struct error *err);
