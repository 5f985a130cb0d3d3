#include "sessions/recover.h"

#include "sessions/create.h"
#include "sessions/locks.h"
#include "sessions/purge.h"
#include "sessions/remove.h"
#include "sessions/restore.h"
#include "worktree/git.h"

static int settle(struct store *store, int64_t id, struct error *err)
{
	AUTO(sessions) found = { 0 };
	AUTO(lock) change = { 0 };
	bool abandoned = false;

	/* Read again under the lock, since its owner may just have finished. */
	if (lock_try(&change, store, LOCK_CHANGE, id, &abandoned, err) < 0 ||
	    (abandoned &&
	     sessions_load(store, &(struct session_filter){ .id = id }, &found, err) < 0))
		return -1;
	if (!found.len)
		return 0;
	if (git_await_writers(found.items->space.common_dir, err) < 0)
		return -1;
	switch (found.items->row.state) {
	case STATE_CREATING:
		return session_create_undo(store, found.items, err);
	case STATE_REMOVING:
		return session_remove_undo(store, found.items, err);
	case STATE_DELETING:
		return session_remove_finish(store, found.items, err);
	case STATE_RESTORING:
		return session_restore_undo(store, found.items, err);
	case STATE_PLACING:
		return session_restore_finish(store, found.items, err);
	case STATE_PURGING:
		return session_erase(store, found.items, err);
	case STATE_READY:
	case STATE_REMOVED:
		break;
	}
	return 0;
}

int store_recover(struct store *store, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .unsettled = true }, &rows,
			     err) < 0)
		return -1;
	VEC_EACH(row, &rows) {
		auto_error failure = { 0 };

		if (settle(store, row->id, &failure) < 0)
			store_note(store,
				   "Session '%s' was interrupted and cannot be settled yet: %s",
				   row->name, failure.message);
	}
	return 0;
}
