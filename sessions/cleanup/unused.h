/* Takes back a new session in which nothing was done. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/archive/proof.h"

/* Remove it as "unchanged", if no check objects. One that has gone already is no failure. */
int unused_remove(struct store *store, struct session *session, struct drops *dropped,
		  struct error *err);
/* Leave nothing of it, not even its name, if it is untouched and has no ignored files. */
bool unused_purge(struct store *store, struct session *session);
