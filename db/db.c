#include "db/db.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "db/query.h"
#include "db/schema.h"

enum { BUSY_TIMEOUT_MS = 60 * 1000, BUSY_RETRY_MS = 5 };

/* SQLite does not wait on a busy database for this one statement. */
static int enter_wal_mode(struct db *db, struct error *err)
{
	int64_t deadline = clock_ms() + BUSY_TIMEOUT_MS;

	while (query_script(db, "PRAGMA journal_mode = WAL", err) < 0) {
		if (sqlite3_errcode(db->handle) != SQLITE_BUSY || clock_ms() > deadline)
			return -1;
		error_free(err);
		clock_sleep_ms(BUSY_RETRY_MS);
	}
	return 0;
}

int db_open(struct db *db, const char *path, struct error *err)
{
	bool current = false;

	db->path = str_dup(path);
	/* SQLite would open it for reading, and leave side files that stay read-only for good. */
	if (access(path, W_OK) < 0 && errno != ENOENT)
		return err_sys(err, "cannot write to the database '%s'", path);
	if (sqlite3_open_v2(path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
		return err_set(err, "cannot open the database '%s': %s", path,
			       sqlite3_errmsg(db->handle));
	sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
	if (schema_check(db, &current, err) < 0)
		return -1;
	if (!current && (enter_wal_mode(db, err) < 0 || schema_migrate(db, err) < 0))
		return -1;
	/* FULL, because a recorded intent must outlast a power cut that the step it guards does. */
	return query_script(db, "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL", err);
}

void db_free(struct db *db)
{
	sqlite3_close(db->handle);
	free(db->path);
	*db = (struct db){ 0 };
}

int db_blame_damage(struct db *db, struct error *err)
{
	db->damaged = true;
	return err_hint(err, "No work is lost. To rebuild the database: sessions doctor");
}

int db_verify(struct db *db, struct error *err)
{
	AUTO(query) query = { 0 };
	int64_t dangling = 0;

	if (query_start(&query, db, "PRAGMA integrity_check(1)", NULL, err) < 0 ||
	    query_step(&query, err) < 0)
		return -1;
	auto_free char *verdict = query_text(&query);
	if (!str_eq(verdict, "ok")) {
		error_set(err, ERROR_FAILURE, "the database '%s' fails its integrity check",
			  db->path);
		return db_blame_damage(db, err);
	}
	if (query_number(db, "SELECT count(*) FROM pragma_foreign_key_check", NULL, &dangling,
			 err) < 0)
		return -1;
	if (!dangling)
		return 0;
	error_set(err, ERROR_FAILURE, "the database '%s' has lost rows that others need", db->path);
	return db_blame_damage(db, err);
}

int db_begin(struct db *db, struct error *err)
{
	return query_script(db, "BEGIN IMMEDIATE", err);
}

int db_end(struct db *db, int outcome, struct error *err)
{
	if (outcome == 0 && query_script(db, "COMMIT", err) == 0)
		return 0;
	query_script(db, "ROLLBACK", NULL);
	return -1;
}

int db_change_count(struct db *db, int64_t *count, struct error *err)
{
	return query_number(db, "PRAGMA data_version", NULL, count, err);
}
