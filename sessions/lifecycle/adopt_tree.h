/* Turns one linked worktree into a worktree session. */
#pragma once

#include "sessions/store/session.h"

/* The row holds what adopt_locate sets, and `sandboxed`. */
int adopt_tree(struct store *store, struct session *session, struct error *err);

/* The id of the session that has adopted `tree` and has not been removed, or 0. */
int adopt_tree_owner(struct store *store, const char *tree, int64_t *id, struct error *err);
