#include "sessions/lifecycle/pin.h"

#include "sessions/lifecycle/recover.h"

int session_set_pinned(struct store *store, struct session *session, bool pinned, struct error *err)
{
	AUTO(lock) change = { 0 };

	if (session_lock(&change, store, session, err) < 0 ||
	    (pinned && session_require_ready(session, err) < 0))
		return -1;
	session->row.pinned = pinned;
	return session_enter(store, session, session->row.state, err);
}
