#include "db/schema.h"

#include "base/str.h"
#include "db/query.h"

/* Entry N takes a database from version N to N + 1. A released entry never changes. */
static const char *const migrations[] = {
	"CREATE TABLE repos ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  git_dir TEXT NOT NULL UNIQUE,"
	"  path TEXT NOT NULL);"
	"CREATE TABLE pools ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  repo_id INTEGER NOT NULL REFERENCES repos);"
	"CREATE TABLE sessions ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  repo_id INTEGER NOT NULL REFERENCES repos,"
	"  pool_id INTEGER REFERENCES pools,"
	"  name TEXT NOT NULL,"
	"  mode TEXT NOT NULL,"
	"  state TEXT NOT NULL,"
	"  tree TEXT NOT NULL DEFAULT '',"
	"  link TEXT,"
	"  branch TEXT NOT NULL,"
	"  owns_branch INTEGER NOT NULL,"
	"  base TEXT NOT NULL,"
	"  base_commit TEXT NOT NULL,"
	"  sandboxed INTEGER NOT NULL,"
	"  adopted INTEGER NOT NULL DEFAULT 0,"
	"  pinned INTEGER NOT NULL DEFAULT 0,"
	"  run TEXT NOT NULL DEFAULT 'none',"
	"  exit_code INTEGER,"
	"  size_bytes INTEGER,"
	"  size_checked_at INTEGER,"
	"  created_at INTEGER NOT NULL,"
	"  last_active_at INTEGER NOT NULL,"
	"  removed_at INTEGER,"
	"  removal_reason TEXT,"
	"  pr_number INTEGER,"
	"  pr_state TEXT,"
	"  pr_url TEXT,"
	"  agent TEXT,"
	"  prompt TEXT);"
	"CREATE UNIQUE INDEX sessions_by_live_name ON sessions (repo_id, name)"
	"  WHERE state NOT IN ('removed', 'purging');"
	"CREATE INDEX sessions_by_name ON sessions (repo_id, name);"
	"CREATE INDEX sessions_by_pool ON sessions (pool_id);"
	"CREATE INDEX sessions_unsettled ON sessions (id) WHERE state NOT IN ('ready', 'removed');"
	"CREATE INDEX sessions_adopted ON sessions (id) WHERE adopted;"
	"CREATE TABLE messages ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,"
	"  text TEXT NOT NULL,"
	"  state TEXT NOT NULL DEFAULT 'queued',"
	"  steer INTEGER NOT NULL DEFAULT 0,"
	"  sender TEXT,"
	"  created_at INTEGER NOT NULL,"
	"  delivered_at INTEGER);"
	"CREATE INDEX messages_by_session ON messages (session_id);"
	"CREATE TABLE cleanups ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  started_at INTEGER NOT NULL,"
	"  finished_at INTEGER,"
	"  automatic INTEGER NOT NULL,"
	"  kept INTEGER NOT NULL DEFAULT 0,"
	"  error TEXT);"
	/* No reference to sessions: the record outlasts a purge. */
	"CREATE TABLE cleanup_entries ("
	"  id INTEGER PRIMARY KEY,"
	"  cleanup_id INTEGER NOT NULL REFERENCES cleanups,"
	"  session_id INTEGER NOT NULL,"
	"  name TEXT NOT NULL,"
	"  repo TEXT NOT NULL,"
	"  action TEXT NOT NULL,"
	"  reason TEXT NOT NULL,"
	"  detail TEXT NOT NULL,"
	"  freed_bytes INTEGER NOT NULL,"
	"  needs_person INTEGER NOT NULL);"
	"CREATE INDEX cleanup_entries_by_run ON cleanup_entries (cleanup_id);",

	"CREATE TABLE cleanup_drops ("
	"  entry_id INTEGER NOT NULL REFERENCES cleanup_entries ON DELETE CASCADE,"
	"  path TEXT NOT NULL,"
	"  bytes INTEGER NOT NULL,"
	"  partial INTEGER NOT NULL);"
	"CREATE INDEX cleanup_drops_by_entry ON cleanup_drops (entry_id);"
	"ALTER TABLE sessions ADD COLUMN pr_checks TEXT;"
	"ALTER TABLE sessions ADD COLUMN pr_review TEXT;"
	"ALTER TABLE sessions ADD COLUMN ahead INTEGER;"
	"ALTER TABLE sessions ADD COLUMN behind INTEGER;"
	"ALTER TABLE sessions ADD COLUMN uncommitted INTEGER;"
	"ALTER TABLE sessions ADD COLUMN lines_added INTEGER;"
	"ALTER TABLE sessions ADD COLUMN lines_removed INTEGER;"
	"ALTER TABLE sessions ADD COLUMN base_conflict INTEGER;"
	"CREATE TABLE conflicts ("
	"  session_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,"
	"  other_id INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,"
	"  PRIMARY KEY (session_id, other_id)) WITHOUT ROWID;"
	"CREATE INDEX conflicts_by_other ON conflicts (other_id);"
	"ALTER TABLE sessions ADD COLUMN check_state TEXT;"
	"ALTER TABLE sessions ADD COLUMN checkpoint_bytes INTEGER;"
	"ALTER TABLE sessions ADD COLUMN waiting_since INTEGER;"
	"ALTER TABLE sessions ADD COLUMN question TEXT;"
	"ALTER TABLE sessions ADD COLUMN missed_message INTEGER;"
	"ALTER TABLE messages ADD COLUMN confirmed INTEGER;"
	"ALTER TABLE sessions ADD COLUMN cpu_ms INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE sessions ADD COLUMN limit_hit TEXT;"
	"ALTER TABLE sessions ADD COLUMN size_is_stale INTEGER NOT NULL DEFAULT 0;"
	"ALTER TABLE sessions ADD COLUMN try_of TEXT;"
	"ALTER TABLE sessions ADD COLUMN run_began_at INTEGER;"
	"ALTER TABLE sessions ADD COLUMN run_seconds INTEGER NOT NULL DEFAULT 0;"
	"CREATE TABLE batches ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  git_dir TEXT NOT NULL,"
	"  plan TEXT NOT NULL);"
	"CREATE TABLE batch_tasks ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  batch_id INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,"
	"  name TEXT NOT NULL,"
	"  work TEXT NOT NULL,"
	"  state TEXT NOT NULL DEFAULT 'queued'"
	"    CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),"
	"  exit_code INTEGER,"
	"  detail TEXT,"
	"  session_id INTEGER,"
	"  attempt INTEGER NOT NULL DEFAULT 1,"
	"  job TEXT,"
	"  started_at INTEGER,"
	"  ended_at INTEGER);"
	"CREATE INDEX batch_tasks_by_state ON batch_tasks (batch_id, state);"
	"ALTER TABLE sessions ADD COLUMN parked INTEGER NOT NULL DEFAULT 0;",
};

static const int64_t latest = ARRAY_LEN(migrations);

static int read_version(struct db *db, int64_t *version, struct error *err)
{
	if (query_number(db, "PRAGMA user_version", NULL, version, err) < 0)
		return -1;
	if (*version < 0 || *version > latest)
		return err_set(
			err,
			"the database '%s' has format %lld, which is newer than this program's "
			"%lld: upgrade sessions",
			db->path, (long long)*version, (long long)latest);
	return 0;
}

int schema_check(struct db *db, bool *current, struct error *err)
{
	int64_t version = 0;

	if (read_version(db, &version, err) < 0)
		return -1;
	*current = version == latest;
	return 0;
}

static int apply_missing(struct db *db, struct error *err)
{
	auto_free char *stamp = str_format("PRAGMA user_version = %lld", (long long)latest);
	int64_t version = 0;

	/* Read again: another process may have migrated while we waited for the transaction. */
	if (read_version(db, &version, err) < 0)
		return -1;
	for (; version < latest; version++)
		if (query_script(db, migrations[version], err) < 0)
			return -1;
	return query_script(db, stamp, err);
}

int schema_migrate(struct db *db, struct error *err)
{
	return db_begin(db, err) < 0 ? -1 : db_end(db, apply_missing(db, err), err);
}
