/* Protects a session from removal, in every status. */
#pragma once

#include "sessions/store/session.h"

/* Waits for a removal that is under way, and fails if that has taken the session. */
int session_set_pinned(struct store *store, struct session *session, bool pinned,
		       struct error *err);
