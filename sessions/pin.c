#include "sessions/pin.h"

#include "sessions/locks.h"

int session_set_pinned(struct store *store, struct session *session, bool pinned, struct error *err)
{
	AUTO(lock) change = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0 ||
	    (pinned && session_require_ready(session, err) < 0))
		return -1;
	session->row.pinned = pinned;
	return db_session_set_pinned(&store->db, session->row.id, pinned, err);
}
