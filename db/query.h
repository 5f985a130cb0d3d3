/* Prepared statements with bound values. For db/ only. */
#pragma once

#include <sqlite3.h>

#include "db/db.h"

enum value_kind {
	VALUE_END,
	VALUE_INT,
	VALUE_TEXT,
};

struct value {
	enum value_kind kind;
	int64_t number;
	const char *text; /* NULL is SQL's NULL */
};

#define INT(n) ((struct value){ .kind = VALUE_INT, .number = (int64_t)(n) })
#define TEXT(s) ((struct value){ .kind = VALUE_TEXT, .text = (s) })
#define VALUES(...) ((const struct value[]){ __VA_ARGS__, { .kind = VALUE_END } })

struct query {
	struct db *db;
	sqlite3_stmt *statement;
	int column; /* the next one to read */
};

/* `values` may be NULL. */
int query_start(struct query *query, struct db *db, const char *sql, const struct value *values,
		struct error *err);
/* 1 with a row, 0 at the end. */
int query_step(struct query *query, struct error *err);
/* Read the row's columns from left to right. NULL reads as 0 and as NULL. */
int64_t query_int(struct query *query);
char *query_text(struct query *query);
void query_free(struct query *query);

int query_run(struct db *db, const char *sql, const struct value *values, struct error *err);
/*
 * The same without waiting for the disk, for what can be found out again. A power cut may undo it,
 * but harms nothing else, and the next ordinary commit makes it last.
 */
int query_run_unsynced(struct db *db, const char *sql, const struct value *values,
		       struct error *err);
/* The first column of the first row, or 0 if there is none. */
int query_number(struct db *db, const char *sql, const struct value *values, int64_t *number,
		 struct error *err);
/* Several statements without values. */
int query_script(struct db *db, const char *sql, struct error *err);
