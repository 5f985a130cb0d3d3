/* Other comparisons than with the base: with a checkpoint, and with another session. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/checkpoint/changes.h"

/* `number` is a checkpoint's, or 0 for the start of the last turn that changed anything. */
int compare_since(const struct store *store, const struct session *session, int64_t number,
		  struct changes *changes, struct error *err);
int compare_sessions(const struct store *store, const struct session *from,
		     const struct session *to, struct changes *changes, struct error *err);
