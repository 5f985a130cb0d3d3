#include "sessions/store/status.h"

#include "sessions/store/locks.h"

const char *const status_names[] = {
	[SESSION_ACTIVE] = "active",
	[SESSION_RUNNING] = "running",
	[SESSION_NEEDS_INPUT] = "needs_input",
	[SESSION_IDLE] = "idle",
	[SESSION_DONE] = "done",
	[SESSION_FAILED] = "failed",
	[SESSION_REMOVED] = "removed",
	NULL,
};

bool status_protects(enum status status)
{
	return status == SESSION_ACTIVE || status == SESSION_RUNNING ||
	       status == SESSION_NEEDS_INPUT;
}

void status_scan(const struct store *store, struct tree_users *users)
{
	AUTO(session_rows) adopted = { 0 };
	struct db reader = store->db;
	auto_strv roots = { 0 };

	strv_add(&roots, store->root);
	/* Not knowing where the trees are must not make them look unused. */
	if (db_sessions_find(&reader, &(struct session_filter){ .adopted = true }, &adopted, NULL) <
	    0)
		strv_add(&roots, "/");
	else
		VEC_EACH(row, &adopted)
			strv_add(&roots, row->tree);
	tree_users_scan(users, strv_argv(&roots));
}

static enum status status_at_rest(const struct store *store, const struct session_row *row)
{
	AUTO(session_rows) now = { 0 };
	struct db reader = store->db;

	/* A run that ends between our reads of its row and its locks would seem to have crashed. */
	if (row->run == RUN_STARTED &&
	    db_sessions_find(&reader, &(struct session_filter){ .id = row->id }, &now, NULL) == 0 &&
	    now.len)
		row = now.items;
	if (row->run == RUN_NONE)
		return SESSION_IDLE;
	return row->run == RUN_EXITED && row->exit_code == 0 ? SESSION_DONE : SESSION_FAILED;
}

static enum status status_by_locks(const struct store *store, int64_t id)
{
	if (!lock_any_is_held(store, id))
		return SESSION_IDLE;
	if (lock_is_held(store, LOCK_ASKING, id) || lock_is_held(store, LOCK_QUESTION, id))
		return SESSION_NEEDS_INPUT;
	if (lock_is_held(store, LOCK_PROMPT, id))
		return SESSION_ACTIVE;
	if (lock_is_held(store, LOCK_SETUP, id) || lock_is_held(store, LOCK_RUN, id) ||
	    lock_is_held(store, LOCK_WORKING, id))
		return SESSION_RUNNING;
	return lock_is_held(store, LOCK_LIVE, id) ? SESSION_ACTIVE : SESSION_IDLE;
}

enum status session_status(const struct store *store, const struct session *session,
			   const struct tree_users *users, char **who)
{
	const struct session_row *row = &session->row;

	if (row->state != STATE_READY && row->state != STATE_CREATING &&
	    row->state != STATE_REMOVING)
		return SESSION_REMOVED;
	enum status live = status_by_locks(store, row->id);
	if (live != SESSION_IDLE)
		return live;
	/* Whoever is in the user's own checkout is not there for the session's sake. */
	auto_free char *user = session->space.direct ? NULL : tree_users_find(users, row->tree);
	if (user) {
		if (who)
			*who = STEAL(user);
		return SESSION_ACTIVE;
	}
	return status_at_rest(store, row);
}
