#include "db/cleanups.h"

#include "db/query.h"

int db_cleanup_begin(struct db *db, bool automatic, int64_t *id, struct error *err)
{
	return query_number(
		db, "INSERT INTO cleanups (started_at, automatic) VALUES (?, ?) RETURNING id",
		VALUES(INT(time(NULL)), INT(automatic)), id, err);
}

static int add_entry(struct db *db, int64_t id, const struct cleanup_entry *entry,
		     struct error *err)
{
	int64_t entry_id = 0;

	if (query_number(db,
			 "INSERT INTO cleanup_entries (cleanup_id, session_id, name, repo, action,"
			 " reason, detail, freed_bytes, needs_person)"
			 " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
			 VALUES(INT(id), INT(entry->session_id), TEXT(entry->name),
				TEXT(entry->repo), TEXT(entry->action), TEXT(entry->reason),
				TEXT(entry->detail), INT(entry->freed_bytes),
				INT(entry->needs_person)),
			 &entry_id, err) < 0)
		return -1;
	VEC_EACH(drop, &entry->drops)
		if (query_run(db, "INSERT INTO cleanup_drops VALUES (?, ?, ?, ?)",
			      VALUES(INT(entry_id), TEXT(drop->path), INT(drop->bytes),
				     INT(drop->partial)),
			      err) < 0)
			return -1;
	return 0;
}

int db_cleanup_add(struct db *db, int64_t id, const struct cleanup_entry *entry, struct error *err)
{
	return db_begin(db, err) < 0 ? -1 : db_end(db, add_entry(db, id, entry, err), err);
}

int db_cleanup_end(struct db *db, int64_t id, int64_t kept, const char *error, struct error *err)
{
	return query_run(db,
			 "UPDATE cleanups SET finished_at = ?, kept = ?, error = ? WHERE id = ?",
			 VALUES(INT(time(NULL)), INT(kept), TEXT(error), INT(id)), err);
}

#define WORTH_KEEPING                                                                              \
	"(SELECT * FROM (SELECT id FROM cleanups ORDER BY id DESC LIMIT ?1)"                       \
	" UNION SELECT * FROM (SELECT DISTINCT cleanup_id FROM cleanup_entries"                    \
	"  WHERE NOT needs_person ORDER BY cleanup_id DESC LIMIT ?1))"

static int prune(struct db *db, int64_t count, struct error *err)
{
	if (query_run(db, "DELETE FROM cleanup_entries WHERE cleanup_id NOT IN " WORTH_KEEPING,
		      VALUES(INT(count)), err) < 0)
		return -1;
	return query_run(db, "DELETE FROM cleanups WHERE id NOT IN " WORTH_KEEPING,
			 VALUES(INT(count)), err);
}

int db_cleanups_prune(struct db *db, int64_t count, struct error *err)
{
	return db_begin(db, err) < 0 ? -1 : db_end(db, prune(db, count, err), err);
}

static int read_drops(struct db *db, int64_t entry_id, struct cleanup_entry *entry,
		      struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db,
			"SELECT path, bytes, partial FROM cleanup_drops WHERE entry_id = ? ORDER "
			"BY rowid",
			VALUES(INT(entry_id)), err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0) {
		struct cleanup_drop *drop = VEC_PUSH(&entry->drops);

		drop->path = query_text(&query);
		drop->bytes = query_int(&query);
		drop->partial = query_int(&query);
	}
	return more;
}

static int read_entries(struct db *db, struct cleanup_run *run, struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db,
			"SELECT session_id, name, repo, action, reason, detail, freed_bytes,"
			" needs_person, id FROM cleanup_entries WHERE cleanup_id = ? ORDER BY id",
			VALUES(INT(run->id)), err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0) {
		struct cleanup_entry *entry = VEC_PUSH(&run->entries);

		entry->session_id = query_int(&query);
		entry->name = query_text(&query);
		entry->repo = query_text(&query);
		entry->action = query_text(&query);
		entry->reason = query_text(&query);
		entry->detail = query_text(&query);
		entry->freed_bytes = query_int(&query);
		entry->needs_person = query_int(&query);
		run->freed_bytes += entry->freed_bytes;
		run->faults += entry->needs_person;
		if (read_drops(db, query_int(&query), entry, err) < 0)
			return -1;
	}
	return more;
}

int db_cleanups_find(struct db *db, bool automatic_only, int64_t limit, struct cleanup_runs *runs,
		     struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db,
			"SELECT id, started_at, finished_at, automatic, kept, error FROM cleanups"
			" WHERE automatic >= ? ORDER BY id DESC LIMIT ?",
			VALUES(INT(automatic_only), INT(limit)), err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0) {
		struct cleanup_run *run = VEC_PUSH(runs);

		run->id = query_int(&query);
		run->started_at = query_int(&query);
		run->finished_at = query_int(&query);
		run->automatic = query_int(&query);
		run->kept = query_int(&query);
		run->error = query_text(&query);
		if (read_entries(db, run, err) < 0)
			return -1;
	}
	return more;
}

void cleanup_run_free(struct cleanup_run *run)
{
	VEC_EACH(entry, &run->entries) {
		free(entry->name);
		free(entry->repo);
		free(entry->action);
		free(entry->reason);
		free(entry->detail);
		VEC_EACH(drop, &entry->drops)
			free(drop->path);
		free(entry->drops.items);
	}
	free(run->entries.items);
	free(run->error);
	*run = (struct cleanup_run){ 0 };
}

void cleanup_runs_free(struct cleanup_runs *runs)
{
	VEC_EACH(run, runs)
		cleanup_run_free(run);
	VEC_FREE(runs);
}
