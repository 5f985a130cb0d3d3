/* The messages that wait for, or have reached, a session's agent. Each change is one statement. */
#pragma once

#include <time.h>

#include "db/db.h"

enum mail_state {
	MAIL_QUEUED,
	MAIL_PROCESSING,
	MAIL_DONE,
	MAIL_CANCELLED,
};

struct message_row {
	int64_t id; /* 0 for none */
	char *text;
	enum mail_state state;
	bool steer;
	char *sender; /* the session that sent it; NULL for the user */
	time_t created_at;
	time_t delivered_at; /* 0 until the agent may have received it */
	bool confirmed;      /* the agent has shown that it took it */
	bool predates_confirming;
};

struct message_rows {
	struct message_row *items;
	size_t len, cap;
};

/* Append the session's messages, oldest first: all of them, or the one with this `id`. */
int db_messages_find(struct db *db, int64_t session_id, int64_t id, struct message_rows *rows,
		     struct error *err);
/* Queue it and set row->id, which is 0 if `limit` are queued already or the session has no tree. */
int db_message_insert(struct db *db, int64_t session_id, struct message_row *row, int64_t limit,
		      struct error *err);
/* Only while it is queued: give it another text, or with NULL cancel it. */
int db_message_amend(struct db *db, int64_t id, const char *text, bool *changed, struct error *err);

/* Make the next queued one processing, those that steer first. row->id is 0 if there is none. */
int db_message_claim(struct db *db, int64_t session_id, bool only_steering, struct message_row *row,
		     struct error *err);
/* Undo a claim. */
int db_message_requeue(struct db *db, int64_t id, struct error *err);

/* With an `id` of 0, all that are processing. */
int db_messages_confirm(struct db *db, int64_t session_id, int64_t id, struct error *err);
/* Those that are queued or processing. */
int db_messages_count_open(struct db *db, int64_t session_id, int64_t *count, struct error *err);

/* These are about the session's messages that are processing. */
int db_messages_mark_delivered(struct db *db, int64_t session_id, struct error *err);
/* Those that were delivered become done. */
int db_messages_finish(struct db *db, int64_t session_id, struct error *err);
/* As that, and the others are queued again. */
int db_messages_settle(struct db *db, int64_t session_id, struct error *err);
/* All are queued again. */
int db_messages_take_back(struct db *db, int64_t session_id, struct error *err);

const char *mail_state_name(enum mail_state state);
void message_row_free(struct message_row *row);
void message_rows_free(struct message_rows *rows);
