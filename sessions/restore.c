#include "sessions/restore.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/direct.h"
#include "sessions/locks.h"
#include "sessions/measure.h"
#include "sessions/pools.h"
#include "sessions/start.h"
#include "sessions/sync.h"
#include "worktree/rebuild.h"

static int check_restorable(struct store *store, const struct session *session, const char *name,
			    struct error *err)
{
	const struct session_row *row = &session->row;

	if (row->state != STATE_REMOVED)
		return err_set(err, "it has not been removed; its tree is at '%s'", row->tree);
	if (!fs_is_dir(AT_FDCWD, row->git_dir))
		return err_set(err, "its repository '%s' has moved or is gone", row->git_dir);
	if (start_check_name_free(store, row->repo_id, name, err) < 0)
		return err_hint(err, "Give it another: sessions restore %lld --as NEW-NAME",
				(long long)row->id);
	if (session->space.direct)
		return 0;
	rmdir(row->tree);
	if (fs_exists(AT_FDCWD, row->tree))
		return err_set(err, "something else is at '%s': move that away first", row->tree);
	return 0;
}

static int record_intent(struct store *store, struct session *session, const char *name,
			 struct error *err)
{
	if (pools_assign(store, session, err) < 0)
		return -1;
	str_set(&session->row.name, name);
	return session_enter(store, session, STATE_RESTORING, err);
}

static int register_with_host(struct store *store, struct session *session, const char *name,
			      struct error *err)
{
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    check_restorable(store, session, name, err) < 0 || db_begin(&store->db, err) < 0)
		return -1;
	if (db_end(&store->db, record_intent(store, session, name, err), err) < 0) {
		session->row.state = STATE_REMOVED;
		return -1;
	}
	if (rebuild_link(&session->space, err) < 0)
		return -1;
	str_set(&session->row.link, session->space.link);
	return 0;
}

static int become_ready(struct store *store, struct session *session, struct error *err)
{
	if (db_session_set_run(&store->db, session->row.id, RUN_NONE, 0, err) < 0 ||
	    session_measure(store, session, err) < 0)
		return -1;
	session->row.removed_at = 0;
	str_set(&session->row.removal_reason, NULL);
	if (session_enter(store, session, STATE_READY, err) < 0)
		return -1;
	return session_load(store, session->row.id, session, err);
}

/* One step, so there is no intent to record. */
static int reopen_direct(struct store *store, struct session *session, const char *name,
			 struct error *err)
{
	AUTO(lock) repo = { 0 };
	int64_t owner = 0;

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    check_restorable(store, session, name, err) < 0 ||
	    scope_session_at(store, session->row.tree, &owner, err) < 0)
		return -1;
	if (owner)
		return err_set(err, "its checkout now belongs to session %lld", (long long)owner);
	str_set(&session->row.name, name);
	return direct_prepare(session, err) < 0 ? -1 : become_ready(store, session, err);
}

int session_restore(struct store *store, struct session *session, const char *name,
		    struct error *err)
{
	auto_error trouble = { 0 };
	AUTO(lock) change = { 0 };

	reserve_fill(&store->reserve);
	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0)
		return -1;
	auto_free char *old_name = str_dup(session->row.name);
	if (session->space.direct)
		return reopen_direct(store, session, str_or(name, old_name), err) < 0
			       ? err_wrap(err, "cannot restore session '%s'", old_name)
			       : 0;
	bool removed = session->row.state == STATE_REMOVED;
	if (register_with_host(store, session, str_or(name, old_name), err) < 0 ||
	    rebuild_content(&session->space, err) < 0 ||
	    session_enter(store, session, STATE_PLACING, err) < 0) {
		reserve_explain(&store->reserve, err);
		if (removed && session->row.state == STATE_RESTORING &&
		    session_restore_undo(store, session, &trouble) < 0)
			store_note(store, "The next command will finish tidying up: %s",
				   trouble.message);
		return err_wrap(err, "cannot restore session '%s'", old_name);
	}
	if (session_restore_finish(store, session, err) < 0)
		return err_wrap(err, "cannot restore session '%s'", old_name);
	if (session_sync(store, session, &trouble) < 0)
		store_note(store, "%s", trouble.message);
	return 0;
}

int session_restore_undo(struct store *store, struct session *session, struct error *err)
{
	AUTO(lock) repo = { 0 };

	reserve_borrow(&store->reserve);
	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    rebuild_abandon(&session->space, err) < 0 || pools_leave(store, session, err) < 0)
		return -1;
	return session_enter(store, session, STATE_REMOVED, err);
}

int session_restore_finish(struct store *store, struct session *session, struct error *err)
{
	return rebuild_place(&session->space, err) < 0 ? -1 : become_ready(store, session, err);
}
