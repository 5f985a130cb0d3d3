#include "sessions/finish/pause.h"

#include "base/clock.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/messages/status_socket.h"
#include "sessions/work/checkpoint.h"

enum { ENDING_PATIENCE_MS = 30 * 1000, RETRY_MS = 10 };

int pause_take(struct pause *pause, struct store *store, struct session *session, const char *verb,
	       struct error *err)
{
	int64_t deadline = clock_ms() + ENDING_PATIENCE_MS;
	int64_t id = session->row.id;
	int hold = -1;

	if (session_lock(&pause->change, store, session, err) < 0 ||
	    session_require_checkpoints(session, verb, err) < 0)
		return -1;
	/* With no run, a supervisor that does not answer is about to listen, or to end. */
	while (lock_is_held(store, LOCK_LIVE, id) &&
	       (hold = status_socket_hold(session->space.dir, &pause->is_in_use)) < 0) {
		const char *name = session->row.name;
		bool asks = lock_is_held(store, LOCK_QUESTION, id) ||
			    lock_is_held(store, LOCK_ASKING, id);

		if (!lock_is_held(store, LOCK_RUN, id) && clock_ms() < deadline) {
			clock_sleep_ms(RETRY_MS);
			continue;
		}
		lock_free(&pause->change);
		pause->obstacle = asks ? SESSION_NEEDS_INPUT : SESSION_RUNNING;
		error_set(err, ERROR_REFUSED, "cannot %s '%s': %s", verb, name,
			  asks ? "it is waiting for an answer"
			       : "it is working, or has not reported the end of its turn");
		return err_hint(err,
				"Wait with 'sessions wait %s', or end it with 'sessions stop %s'.",
				name, name);
	}
	pause->session = session;
	pause->hold = hold;
	return 0;
}

void pause_free(struct pause *pause)
{
	if (pause->session && pause->hold >= 0) {
		fd_close(&pause->hold);
		status_socket_wake(pause->session->space.dir);
	}
	pause->session = NULL;
	lock_free(&pause->change);
}
