#include "sessions/store/waiting.h"

#include "base/clock.h"
#include "db/messages.h"
#include "sessions/store/locks.h"

enum { LOOK_MS = 200 };

void waiting_free(struct waiting *waiting)
{
	strv_free(&waiting->wanted);
	free(waiting->items);
}

static int read_status(struct store *store, struct session *session, enum status *status,
		       struct error *err)
{
	AUTO(tree_users) users = { 0 };
	int64_t id = session->row.id;
	int64_t messages = 0;

	/* Counted first, since the last one is done only once its turn has ended. */
	if (db_messages_count_open(&store->db, id, &messages, err) < 0 ||
	    session_load(store, id, session, err) < 0)
		return -1;
	/* The costly look at all processes adds nothing while there is a supervisor. */
	if (!lock_is_held(store, LOCK_LIVE, id))
		status_scan(store, &users);
	*status = session_status(store, session, &users, NULL);
	if (*status == SESSION_ACTIVE && messages && lock_is_held(store, LOCK_RUN, id) &&
	    !lock_is_held(store, LOCK_DEAF, id))
		*status = SESSION_RUNNING;
	return 0;
}

static bool is_wanted(const struct waiting *waiting, const struct awaited *one)
{
	if (waiting->wanted.len)
		return strv_has(&waiting->wanted, status_names[one->status]);
	return one->status != SESSION_RUNNING;
}

static int look(struct waiting *waiting, struct awaited *one, struct error *err)
{
	if (read_status(waiting->store, one->session, &one->status, err) < 0)
		return -1;
	/* What happens between reading its row and its locks would look like a crash, or lack its
	 * question. */
	if (one->status != SESSION_RUNNING &&
	    read_status(waiting->store, one->session, &one->status, err) < 0)
		return -1;
	one->was_live |= status_protects(one->status);
	one->has_arrived = is_wanted(waiting, one);
	return 0;
}

/* Whether it has come to rest somewhere else, which only a person would change. */
static bool is_lost(const struct waiting *waiting, const struct awaited *one)
{
	if (one->has_arrived || status_protects(one->status) ||
	    strv_has(&waiting->wanted, status_names[SESSION_REMOVED]))
		return false;
	if (one->status == SESSION_REMOVED)
		return true;
	return !strv_has(&waiting->wanted, status_names[SESSION_RUNNING]) &&
	       (one->status != SESSION_IDLE || one->was_live);
}

static int look_at_all(struct waiting *waiting, bool *is_over, struct error *err)
{
	const struct awaited *last_lost = NULL;
	size_t arrived = 0;
	size_t lost = 0;

	VEC_EACH(one, waiting) {
		if (!one->has_arrived && look(waiting, one, err) < 0)
			return -1;
		arrived += one->has_arrived;
		if (is_lost(waiting, one)) {
			last_lost = one;
			lost++;
		}
	}
	*is_over = waiting->any ? arrived > 0 : arrived == waiting->len;
	if (!last_lost || (waiting->any && lost < waiting->len))
		return 0;
	auto_free char *wanted = strv_join(&waiting->wanted, " or ");
	const char *name = last_lost->session->row.name;
	error_set(err, ERROR_FAILURE, "session '%s' is %s, and will not become %s", name,
		  status_names[last_lost->status], wanted);
	return err_hint(err, "See its output with 'sessions logs %s'.", name);
}

int waiting_run(struct waiting *waiting, int64_t seconds, bool *is_over, struct error *err)
{
	for (int64_t start = clock_ms();; clock_sleep_ms(LOOK_MS)) {
		if (look_at_all(waiting, is_over, err) < 0)
			return -1;
		if (*is_over || (clock_ms() - start) / 1000 >= seconds)
			return 0;
	}
}
