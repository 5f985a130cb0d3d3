/* Forgets a session for good. */
#pragma once

#include "sessions/store/session.h"

/*
 * Delete a removed session's archive, its refs/sessions/ID/, its mirror and its record. Refuses if
 * it has been restored since `session` was read, even if it was then removed again.
 */
int session_purge(struct store *store, struct session *session, struct error *err);

/* Whether its record is known to be gone. */
bool session_is_purged(struct store *store, const struct session *session);

/*
 * Delete its row and, only if its folder is disposable (row_backup.h), that and its
 * refs/sessions/ID/. The caller holds LOCK_CHANGE.
 */
int session_erase(struct store *store, const struct session *session, struct error *err);
