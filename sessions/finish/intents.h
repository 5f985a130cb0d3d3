/*
 * What a killed `check` or `land` leaves for the next command to settle. Each is a file in the
 * store's `finishing/`, on which its owner holds a lock: a scratch session to discard, or a base to
 * move.
 */
#pragma once

#include "sessions/store/session.h"
#include "worktree/merge/base_move.h"

/* The folder in a session's in which `land` builds its result. */
#define LANDING_TREE "landing"

/* Start it zeroed. */
struct intent {
	char *path;
	int file;
};

/* Wait for the repository's one place to land, or for the one scratch session of a session. */
int intent_begin_landing(struct intent *intent, struct store *store, int64_t repo_id,
			 struct error *err);
int intent_begin_scratch(struct intent *intent, struct store *store, const struct session *session,
			 struct error *err);
/* Record a move before it is checked or run. With NULL, forget it again. */
int intent_record_move(const struct intent *intent, const struct session *session,
		       const struct base_move *move, struct error *err);
/* Settle what it stands for, and let it go. */
void intent_end(struct intent *intent, struct store *store);
/* Only let it go. */
void intent_free(struct intent *intent);

/* Settle those whose owner has died. Problems are reported with store_note. */
void intents_recover(struct store *store);
