/*
 * The folder outranks the database. A row may be stale, after a damaged log or a restored backup,
 * so whatever changes or deletes a session first makes its row say what its folder does.
 */
#pragma once

#include "sessions/store/session.h"

/* Whether the folder contradicts the row. */
bool reconcile_is_due(struct store *store, const struct session *session);
/*
 * Correct the row, and `session` with it. The caller holds LOCK_CHANGE. It may turn out to be an
 * intent, for recover.h to settle.
 */
int reconcile(struct store *store, struct session *session, struct error *err);

/*
 * Set the state of a session to the one that its folder shows. `labelled` says whether the row came
 * from the row backup. Returns false, and guesses, if the folder shows nothing.
 */
bool reconcile_state(struct session *session, bool labelled);
/* Give a row from a row backup its repository, its pool and a free name, in an open transaction. */
int reconcile_references(struct store *store, struct session_row *row, struct error *err);
