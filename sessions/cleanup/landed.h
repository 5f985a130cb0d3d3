/* Proof from git alone, with no forge and no network, that a session's work is in its base. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/git/oid.h"

/* *proof is a sentence, or NULL if there is none. It changes nothing, and `tip` may be unfetched.
 */
int landed_prove(const struct session *session, const struct oid *tip, char **proof,
		 struct error *err);
