#include "db/query.h"

#include <string.h>

#include "base/str.h"

static int fail(struct db *db, struct error *err)
{
	int code = sqlite3_errcode(db->handle);
	int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN
			    ? sqlite3_system_errno(db->handle)
			    : 0;
	bool lacks_schema =
		code == SQLITE_ERROR && str_starts(sqlite3_errmsg(db->handle), "no such ");

	error_set(err, ERROR_FAILURE, "cannot use the database '%s': %s%s%s", db->path,
		  sqlite3_errmsg(db->handle), cause ? ": " : "", cause ? strerror(cause) : "");
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || lacks_schema)
		return db_blame_damage(db, err);
	return -1;
}

int query_start(struct query *query, struct db *db, const char *sql, const struct value *values,
		struct error *err)
{
	*query = (struct query){ .db = db };
	if (sqlite3_prepare_v2(db->handle, sql, -1, &query->statement, NULL) != SQLITE_OK)
		return fail(db, err);
	for (int i = 0; values && values[i].kind != VALUE_END; i++) {
		int code = values[i].kind == VALUE_INT
				   ? sqlite3_bind_int64(query->statement, i + 1, values[i].number)
				   : sqlite3_bind_text(query->statement, i + 1, values[i].text, -1,
						       SQLITE_TRANSIENT);

		if (code != SQLITE_OK)
			return fail(db, err);
	}
	return 0;
}

int query_step(struct query *query, struct error *err)
{
	int code = sqlite3_step(query->statement);

	query->column = 0;
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return fail(query->db, err);
	return code == SQLITE_ROW;
}

int64_t query_int(struct query *query)
{
	return sqlite3_column_int64(query->statement, query->column++);
}

char *query_text(struct query *query)
{
	return str_dup((const char *)sqlite3_column_text(query->statement, query->column++));
}

void query_free(struct query *query)
{
	sqlite3_finalize(STEAL(query->statement));
}

int query_number(struct db *db, const char *sql, const struct value *values, int64_t *number,
		 struct error *err)
{
	AUTO(query) query = { 0 };

	*number = 0;
	if (query_start(&query, db, sql, values, err) < 0)
		return -1;
	int more = query_step(&query, err);
	if (more > 0)
		*number = query_int(&query);
	/* A write takes effect, or fails, only at its last step. */
	while (more > 0)
		more = query_step(&query, err);
	return more;
}

int query_run(struct db *db, const char *sql, const struct value *values, struct error *err)
{
	return query_number(db, sql, values, &(int64_t){ 0 }, err);
}

int query_run_unsynced(struct db *db, const char *sql, const struct value *values,
		       struct error *err)
{
	/* Within a transaction, only its end waits. */
	if (!sqlite3_get_autocommit(db->handle))
		return query_run(db, sql, values, err);
	if (query_script(db, "PRAGMA synchronous = NORMAL", err) < 0)
		return -1;
	int outcome = query_run(db, sql, values, err);
	if (query_script(db, "PRAGMA synchronous = FULL", outcome < 0 ? NULL : err) < 0)
		return -1;
	return outcome;
}

int query_script(struct db *db, const char *sql, struct error *err)
{
	return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(db, err);
}
