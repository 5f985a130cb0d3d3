#include "cmd/mcp/roster.h"

#include "base/str.h"
#include "sessions/store/locks.h"

int roster_add(struct roster *roster, struct store *store, int64_t id, struct error *err)
{
	AUTO(session) session = { 0 };

	if (session_load(store, id, &session, err) < 0)
		return -1;
	*VEC_PUSH(roster) = (struct roster_entry){ id, session.row.created_at };
	return 0;
}

static bool holds(const struct roster *roster, const struct session_row *row)
{
	VEC_EACH(entry, roster)
		if (entry->id == row->id && entry->created_at == row->created_at)
			return true;
	return false;
}

int roster_load(const struct roster *roster, struct store *store, struct sessions *own,
		struct error *err)
{
	AUTO(sessions) all = { 0 };

	if (sessions_load(store, &(struct session_filter){ 0 }, &all, err) < 0)
		return -1;
	VEC_EACH(session, &all) {
		const struct session_row *row = &session->row;

		if (!holds(roster, row) || !session_is_present(row) || !row->sandboxed)
			continue;
		*VEC_PUSH(own) = *session;
		*session = (struct session){ 0 };
	}
	return 0;
}

void roster_free(struct roster *roster)
{
	VEC_FREE(roster);
}

const struct session *roster_find(const struct sessions *own, const char *name)
{
	VEC_EACH(session, own)
		if (str_eq(session->row.name, name))
			return session;
	return NULL;
}

size_t roster_count_live(const struct sessions *own)
{
	size_t count = 0;

	/* In this order, since a session that starts takes the second before it drops the first. */
	VEC_EACH(session, own)
		count += lock_is_held(session->store, LOCK_SETUP, session->row.id) ||
			 lock_is_held(session->store, LOCK_LIVE, session->row.id);
	return count;
}
