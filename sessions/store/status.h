/* What a session is doing now. It is read from locks and processes, so it is never stale. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/files/processes.h"

/* A zeroed fact means the first of these, so that is one which protects the session. */
enum status {
	SESSION_ACTIVE,
	SESSION_RUNNING,
	SESSION_NEEDS_INPUT,
	SESSION_IDLE,
	SESSION_DONE,
	SESSION_FAILED,
	SESSION_REMOVED,
};

/* By status, and NULL-terminated. */
extern const char *const status_names[];

bool status_protects(enum status status);

/* One look at the machine's processes, for any number of calls to session_status. */
void status_scan(const struct store *store, struct tree_users *users);

/* `who`, if given, gets the process that makes the session active, or NULL. The caller frees. */
enum status session_status(const struct store *store, const struct session *session,
			   const struct tree_users *users, char **who);
