#include "sessions/cleanup/journal.h"

#include "sessions/cleanup/act.h"

static void note_failure(const struct journal *journal, const struct error *failure)
{
	store_note(journal->store, "The record of this cleanup is incomplete: %s",
		   failure->message);
}

void journal_begin(struct journal *journal, struct store *store, bool automatic)
{
	auto_error failure = { 0 };

	*journal = (struct journal){ .store = store };
	if (db_cleanup_begin(&store->db, automatic, &journal->id, &failure) == 0)
		return;
	journal->id = 0;
	note_failure(journal, &failure);
}

/* Its strings are borrowed. */
static struct cleanup_entry entry_for(const struct outcome *outcome)
{
	const struct session_row *row = &outcome->assessment->session->row;

	return (struct cleanup_entry){
		.session_id = row->id,
		.name = row->name,
		.repo = row->repo_path,
		.action = (char *)action_name(outcome->action),
		.reason = (char *)verdict_name(outcome->assessment->verdict),
		.detail = (char *)assessment_detail(outcome->assessment),
	};
}

static void write_entry(const struct journal *journal, const struct cleanup_entry *entry)
{
	auto_error failure = { 0 };

	if (journal->id && db_cleanup_add(&journal->store->db, journal->id, entry, &failure) < 0)
		note_failure(journal, &failure);
}

static void write_with_drops(const struct journal *journal, struct cleanup_entry *entry,
			     const struct outcome *outcome)
{
	VEC_EACH(drop, &outcome->assessment->plan.drops)
		*VEC_PUSH(&entry->drops) =
			(struct cleanup_drop){ drop->path, drop->bytes, drop->partial };
	write_entry(journal, entry);
	free(entry->drops.items);
}

void journal_add(struct journal *journal, const struct outcome *outcome)
{
	struct cleanup_entry entry = entry_for(outcome);

	entry.freed_bytes = outcome->bytes;
	write_with_drops(journal, &entry, outcome);
}

static void add_trimmed(const struct journal *journal, const struct outcome *outcome)
{
	auto_free char *caches = strv_join(&outcome->assessment->plan.caches, ", ");
	struct cleanup_entry entry = entry_for(outcome);

	entry.action = (char *)"trimmed";
	entry.detail = caches;
	entry.freed_bytes = outcome->trimmed_bytes;
	write_with_drops(journal, &entry, outcome);
}

static void add_shared(const struct journal *journal, const char *what, int64_t bytes)
{
	if (!bytes)
		return;
	write_entry(journal, &(struct cleanup_entry){ .name = (char *)"",
						      .repo = (char *)"",
						      .action = (char *)"trimmed",
						      .reason = (char *)what,
						      .detail = (char *)"",
						      .freed_bytes = bytes });
}

void journal_add_kept(struct journal *journal, const struct outcomes *outcomes)
{
	add_shared(journal, JOURNAL_SPARES, outcomes->spare_bytes);
	add_shared(journal, JOURNAL_PACKAGES, outcomes->package_bytes);
	VEC_EACH(outcome, outcomes) {
		struct cleanup_entry entry = entry_for(outcome);

		journal->kept += outcome->action == ACTION_KEPT;
		if (outcome->trimmed)
			add_trimmed(journal, outcome);
		entry.needs_person = verdict_is_fault(outcome->assessment->verdict);
		if (entry.needs_person)
			write_entry(journal, &entry);
	}
}

void journal_end(struct journal *journal, const char *error)
{
	auto_error failure = { 0 };

	if (journal->id &&
	    (db_cleanup_end(&journal->store->db, journal->id, journal->kept, error, &failure) < 0 ||
	     db_cleanups_prune(&journal->store->db, JOURNAL_RUNS, &failure) < 0))
		note_failure(journal, &failure);
	journal->id = 0;
}

int journal_last(struct store *store, bool automatic_only, struct cleanup_run *run,
		 struct error *err)
{
	AUTO(cleanup_runs) runs = { 0 };

	if (db_cleanups_find(&store->db, automatic_only, 1, &runs, err) < 0)
		return -1;
	*run = runs.len ? runs.items[--runs.len] : (struct cleanup_run){ 0 };
	return 0;
}

int journal_read(struct store *store, struct cleanup_runs *runs, struct error *err)
{
	return db_cleanups_find(&store->db, false, -1, runs, err);
}

bool journal_is_shared(const struct cleanup_entry *entry)
{
	return !entry->session_id;
}

const char *journal_result(const struct cleanup_run *run)
{
	if (run->error)
		return "failed";
	if (!run->finished_at)
		return "unfinished";
	return run->faults ? "needs_attention" : "ok";
}
