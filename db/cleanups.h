/* The rows that record cleanup runs. */
#pragma once

#include <time.h>

#include "db/db.h"

/* Something that a run destroyed for good. */
struct cleanup_drop {
	char *path;
	int64_t bytes;
	bool partial;
};

/* What a run did to one session, or could not do. */
struct cleanup_entry {
	int64_t session_id;
	char *name;
	char *repo;
	char *action; /* these two as in the JSON output */
	char *reason;
	char *detail;
	int64_t freed_bytes;
	bool needs_person;
	struct {
		struct cleanup_drop *items;
		size_t len, cap;
	} drops;
};

struct cleanup_run {
	int64_t id; /* 0 for no run */
	time_t started_at;
	time_t finished_at; /* 0 if it is still going, or was killed */
	bool automatic;
	char *error; /* why it stopped early, or NULL */
	int64_t kept;
	struct {
		struct cleanup_entry *items;
		size_t len, cap;
	} entries;

	/* These follow from the entries. */
	int64_t freed_bytes;
	size_t faults; /* the entries that need a person */
};

struct cleanup_runs {
	struct cleanup_run *items;
	size_t len, cap;
};

int db_cleanup_begin(struct db *db, bool automatic, int64_t *id, struct error *err);
int db_cleanup_add(struct db *db, int64_t id, const struct cleanup_entry *entry, struct error *err);
int db_cleanup_end(struct db *db, int64_t id, int64_t kept, const char *error, struct error *err);

/* Keep the last `count` runs, and beyond them the last `count` in which anything went. */
int db_cleanups_prune(struct db *db, int64_t count, struct error *err);

/* Append the last `limit` runs, newest first; all of them if it is negative. */
int db_cleanups_find(struct db *db, bool automatic_only, int64_t limit, struct cleanup_runs *runs,
		     struct error *err);

void cleanup_run_free(struct cleanup_run *run);
void cleanup_runs_free(struct cleanup_runs *runs);
