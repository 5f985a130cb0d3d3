#include "sessions/purge.h"

#include "base/fs.h"
#include "sessions/locks.h"
#include "sessions/pools.h"
#include "worktree/erase.h"
#include "worktree/fetch.h"

int session_erase(struct store *store, const struct session *session, struct error *err)
{
	const struct workspace *space = &session->space;
	AUTO(lock) repo = { 0 };

	/* The folder first: on a full disk, that is what makes room for the rest. */
	if (erase(AT_FDCWD, space->dir, err) < 0 ||
	    (fs_is_dir(AT_FDCWD, space->common_dir) && fetch_forget(space, err) < 0) ||
	    lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    db_session_delete(&store->db, session->row.id, err) < 0)
		return -1;
	return pools_release(store, session->row.repo_id, err);
}

int session_purge(struct store *store, struct session *session, struct error *err)
{
	AUTO(lock) change = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0)
		return -1;
	if (session->row.state != STATE_REMOVED)
		return err_refuse(err, "session '%s' has not been removed", session->row.name);
	if (session_enter(store, session, STATE_PURGING, err) < 0)
		return -1;
	return session_erase(store, session, err);
}
