#include "sessions/lifecycle/recover.h"

#include "base/str.h"
#include "base/trace.h"
#include "sessions/lifecycle/create.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/remove.h"
#include "sessions/lifecycle/restore.h"
#include "sessions/store/durable.h"
#include "sessions/store/reconcile.h"
#include "worktree/git/git.h"

static bool is_settled(const struct session *session)
{
	return session->row.state == STATE_READY || session->row.state == STATE_REMOVED;
}

/* The caller holds LOCK_CHANGE, so whoever recorded an intent has died. */
static int settle(struct store *store, struct session *session, struct error *err)
{
	if (reconcile(store, session, err) < 0 ||
	    (!is_settled(session) && git_await_writers(session->space.common_dir, err) < 0))
		return -1;
	switch (session->row.state) {
	case STATE_CREATING:
		return session_create_undo(store, session, err);
	case STATE_REMOVING:
		return session_remove_undo(store, session, err);
	case STATE_DELETING:
		return session_remove_finish(store, session, NULL, err);
	case STATE_RESTORING:
		return session_restore_undo(store, session, err);
	case STATE_PLACING:
		return session_restore_finish(store, session, err);
	case STATE_PURGING:
		return session_erase(store, session, err);
	case STATE_READY:
	case STATE_REMOVED:
		break;
	}
	return 0;
}

static int settle_if_abandoned(struct store *store, int64_t id, struct error *err)
{
	AUTO(sessions) found = { 0 };
	AUTO(lock) change = { 0 };
	bool abandoned = false;

	/* Read again under the lock, since its owner may just have finished. */
	if (lock_try(&change, store, LOCK_CHANGE, id, &abandoned, err) < 0 ||
	    (abandoned &&
	     sessions_load(store, &(struct session_filter){ .id = id }, &found, err) < 0))
		return -1;
	return found.len ? settle(store, found.items, err) : 0;
}

int store_recover(struct store *store, struct error *err)
{
	TRACE_STEP();
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db, &(struct session_filter){ .unsettled = true }, &rows,
			     err) < 0)
		return -1;
	VEC_EACH(row, &rows) {
		auto_error failure = { 0 };

		if (settle_if_abandoned(store, row->id, &failure) < 0)
			store_note(store,
				   "Session '%s' was interrupted and cannot be settled yet: %s",
				   row->name, failure.message);
	}
	durable_recover(store);
	return 0;
}

int session_lock(struct lock *change, struct store *store, struct session *session,
		 struct error *err)
{
	int64_t id = session->row.id;

	if (lock_take(change, store, LOCK_CHANGE, id, err) < 0 ||
	    session_load(store, id, session, err) < 0)
		return -1;
	if (is_settled(session) && !reconcile_is_due(store, session))
		return 0;
	return settle(store, session, err) < 0 ? -1 : session_load(store, id, session, err);
}

int session_refresh(struct store *store, struct session *session, struct error *err)
{
	if (!is_settled(session) || !reconcile_is_due(store, session))
		return 0;
	if (settle_if_abandoned(store, session->row.id, err) < 0)
		return -1;
	return session_load(store, session->row.id, session, err);
}

int session_save_details(struct store *store, const struct session *session, struct error *err)
{
	AUTO(session) stored = { .row.id = session->row.id };
	AUTO(lock) change = { 0 };

	if (session_lock(&change, store, &stored, err) < 0)
		return -1;
	str_set(&stored.row.agent, session->row.agent);
	str_set(&stored.row.prompt, session->row.prompt);
	str_set(&stored.row.base_commit, session->row.base_commit);
	return session_enter(store, &stored, stored.row.state, err);
}
