/* Forgets a session for good. */
#pragma once

#include "sessions/session.h"

/* Delete a removed session's archive, its refs/sessions/ID/ and its record. */
int session_purge(struct store *store, struct session *session, struct error *err);

/* Delete its refs/sessions/ID/, its folder and its row. The caller holds LOCK_CHANGE. */
int session_erase(struct store *store, const struct session *session, struct error *err);
