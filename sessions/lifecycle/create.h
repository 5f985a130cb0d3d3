/* Makes a session. */
#pragma once

#include "sessions/lifecycle/start.h"

/* A failure leaves no branch, folder or row. */
int session_create(struct store *store, const struct scope *scope,
		   const struct start_request *request, struct session *session, struct error *err);

/* Undo a creation that did not finish. The caller holds LOCK_CHANGE. */
int session_create_undo(struct store *store, struct session *session, struct error *err);
