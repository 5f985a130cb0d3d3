#include "db/messages.h"

#include "base/str.h"
#include "db/query.h"

#define COLUMNS                                                                                    \
	"id, text, state, steer, sender, created_at, delivered_at, confirmed, confirmed IS NULL"
#define PROCESSING " WHERE session_id = ?1 AND state = 'processing'"

static const char *const state_names[] = {
	[MAIL_QUEUED] = "queued",
	[MAIL_PROCESSING] = "processing",
	[MAIL_DONE] = "done",
	[MAIL_CANCELLED] = "cancelled",
};

const char *mail_state_name(enum mail_state state)
{
	return state_names[state];
}

static void read_row(struct query *query, struct message_row *row)
{
	row->id = query_int(query);
	row->text = query_text(query);
	auto_free char *state = query_text(query);
	for (size_t i = 0; i < ARRAY_LEN(state_names); i++)
		if (str_eq(state, state_names[i]))
			row->state = (enum mail_state)i;
	row->steer = query_int(query);
	row->sender = query_text(query);
	row->created_at = query_int(query);
	row->delivered_at = query_int(query);
	row->confirmed = query_int(query);
	row->predates_confirming = query_int(query);
}

static int collect(struct db *db, const char *sql, const struct value *values,
		   struct message_rows *rows, struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db, sql, values, err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0)
		read_row(&query, VEC_PUSH(rows));
	return more;
}

int db_messages_find(struct db *db, int64_t session_id, int64_t id, struct message_rows *rows,
		     struct error *err)
{
	return collect(db,
		       "SELECT " COLUMNS " FROM messages WHERE session_id = ?1 AND ?2 IN (0, id)"
		       " ORDER BY id",
		       VALUES(INT(session_id), INT(id)), rows, err);
}

int db_message_insert(struct db *db, int64_t session_id, struct message_row *row, int64_t limit,
		      struct error *err)
{
	return query_number(
		db,
		"INSERT INTO messages (session_id, text, state, steer, sender, created_at, "
		"confirmed)"
		" SELECT id, ?2, 'queued', ?3, ?4, ?5, 0 FROM sessions"
		" WHERE id = ?1 AND state = 'ready' AND"
		" (SELECT count(*) FROM messages WHERE session_id = ?1 AND state = 'queued') < ?6"
		" RETURNING id",
		VALUES(INT(session_id), TEXT(row->text), INT(row->steer), TEXT(row->sender),
		       INT(row->created_at), INT(limit)),
		&row->id, err);
}

int db_message_amend(struct db *db, int64_t id, const char *text, bool *changed, struct error *err)
{
	int64_t found = 0;
	int result = query_number(
		db,
		"UPDATE messages SET text = coalesce(?2, text), state = ?3"
		" WHERE id = ?1 AND state = 'queued' RETURNING id",
		VALUES(INT(id), TEXT(text), TEXT(state_names[text ? MAIL_QUEUED : MAIL_CANCELLED])),
		&found, err);

	*changed = found;
	return result;
}

int db_message_claim(struct db *db, int64_t session_id, bool only_steering, struct message_row *row,
		     struct error *err)
{
	AUTO(message_rows) rows = { 0 };

	message_row_free(row);
	if (collect(db,
		    "UPDATE messages SET state = 'processing' WHERE id = (SELECT id FROM messages"
		    " WHERE session_id = ?1 AND state = 'queued' AND steer >= ?2"
		    " ORDER BY steer DESC, id LIMIT 1) RETURNING " COLUMNS,
		    VALUES(INT(session_id), INT(only_steering)), &rows, err) < 0)
		return -1;
	if (rows.len)
		*row = rows.items[--rows.len];
	return 0;
}

int db_message_requeue(struct db *db, int64_t id, struct error *err)
{
	return query_run(db,
			 "UPDATE messages SET state = 'queued', delivered_at = NULL"
			 " WHERE id = ?1 AND state != 'cancelled'",
			 VALUES(INT(id)), err);
}

int db_messages_mark_delivered(struct db *db, int64_t session_id, struct error *err)
{
	return query_run(
		db, "UPDATE messages SET delivered_at = ?2" PROCESSING " AND delivered_at IS NULL",
		VALUES(INT(session_id), INT(time(NULL))), err);
}

int db_messages_confirm(struct db *db, int64_t session_id, int64_t id, struct error *err)
{
	return query_run(db,
			 "UPDATE messages SET confirmed = 1 WHERE session_id = ?1 AND iif(?2, id = "
			 "?2, state = 'processing')",
			 VALUES(INT(session_id), INT(id)), err);
}

int db_messages_count_open(struct db *db, int64_t session_id, int64_t *count, struct error *err)
{
	return query_number(db,
			    "SELECT count(*) FROM messages WHERE session_id = ? AND state IN "
			    "('queued', 'processing')",
			    VALUES(INT(session_id)), count, err);
}

int db_messages_finish(struct db *db, int64_t session_id, struct error *err)
{
	return query_run(
		db, "UPDATE messages SET state = 'done'" PROCESSING " AND delivered_at IS NOT NULL",
		VALUES(INT(session_id)), err);
}

int db_messages_settle(struct db *db, int64_t session_id, struct error *err)
{
	return query_run(db,
			 "UPDATE messages SET state = iif(delivered_at IS NULL, 'queued', "
			 "'done')" PROCESSING,
			 VALUES(INT(session_id)), err);
}

int db_messages_take_back(struct db *db, int64_t session_id, struct error *err)
{
	return query_run(db, "UPDATE messages SET state = 'queued', delivered_at = NULL" PROCESSING,
			 VALUES(INT(session_id)), err);
}

void message_row_free(struct message_row *row)
{
	free(row->text);
	free(row->sender);
	*row = (struct message_row){ 0 };
}

void message_rows_free(struct message_rows *rows)
{
	VEC_EACH(row, rows)
		message_row_free(row);
	VEC_FREE(rows);
}
