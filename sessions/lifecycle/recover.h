/* Finishes or undoes what a killed command left half done, as the session's folder shows it. */
#pragma once

#include "sessions/store/locks.h"
#include "sessions/store/session.h"

/* A session that cannot be settled is reported with store_note, and does not stop the others. */
int store_recover(struct store *store, struct error *err);

/*
 * How every change to a session begins: take LOCK_CHANGE, load session->row.id afresh, reconcile
 * the row with the folder, and settle any intent that this brings to light.
 */
int session_lock(struct lock *change, struct store *store, struct session *session,
		 struct error *err);
/* The same without keeping the lock, if the folder contradicts the row and nobody has the lock. */
int session_refresh(struct store *store, struct session *session, struct error *err);

/* Store the agent, prompt and base commit of `session`, and nothing else of it. */
int session_save_details(struct store *store, const struct session *session, struct error *err);
