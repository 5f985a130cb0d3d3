/* A new session that goes on from where another is. */
#pragma once

#include "sessions/run/new_session.h"
#include "sessions/work/checkpoint.h"

/*
 * As new_session_create. The new one gets the commits, uncommitted work, dependencies, policy,
 * agent and conversation of `source`: as they are now, or the first two as at checkpoint `at`
 * unless that is 0.
 */
int fork_create(struct store *store, const struct session *source, int64_t at,
		struct new_session *new, struct error *err);

/* Give a session that has just been made the files, index and commits of `state`, on its own
 * branch. */
int fork_copy_work(struct store *store, const struct session *session, const struct vault *source,
		   const struct tree_state *state, struct error *err);
/* Where a session is made from: the repository of `source`. */
void fork_scope(const struct session *source, struct scope *scope);
