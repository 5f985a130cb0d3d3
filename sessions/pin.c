#include "sessions/pin.h"

#include "sessions/label.h"
#include "sessions/locks.h"

int session_set_pinned(struct store *store, struct session *session, bool pinned, struct error *err)
{
	AUTO(lock) change = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0 ||
	    session_load(store, session->row.id, session, err) < 0 ||
	    (pinned && session_require_ready(session, err) < 0))
		return -1;
	session->row.pinned = pinned;
	/* A pin must outlast the database. A stale one only keeps more, so unpinning goes on. */
	if (label_save(session->space.dir, &session->row, pinned ? err : NULL) < 0 && pinned)
		return -1;
	return db_session_set_pinned(&store->db, session->row.id, pinned, err);
}
