/* Puts a session back to a checkpoint. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/checkpoint/rewind.h"

struct undo {
	int64_t to;   /* the caller sets it, or leaves it 0 for one step back */
	int64_t redo; /* the checkpoint that undoes this */
	struct rewind_report report;
};

int session_undo(struct store *store, struct session *session, struct undo *undo,
		 struct error *err);
void undo_free(struct undo *undo);
