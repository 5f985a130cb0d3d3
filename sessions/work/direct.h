/*
 * The life of a session in the user's own checkout. Nothing here changes the checkout or its
 * repository: such a session is only its record and its folder in the store.
 */
#pragma once

#include "sessions/store/scope.h"
#include "worktree/archive/proof.h"

/* Set the row's tree, link, branch and base from the checkout around the working folder. */
int direct_locate(const struct store *store, const struct scope *scope, struct session_row *row,
		  struct error *err);
/* Make what its folder needs. */
int direct_prepare(const struct session *session, struct error *err);

/* Drop its temp files and mark it as removed; its home stays. The caller holds LOCK_CHANGE. */
int direct_retire(struct store *store, struct session *session, struct drop_plan *plan,
		  struct error *err);

/* Fails for a direct session, which has no commits of its own to `verb`. */
int direct_refuse(const struct session *session, const char *verb, struct error *err);
