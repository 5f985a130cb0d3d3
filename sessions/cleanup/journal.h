/*
 * The record of cleanup runs. It is written as a run goes, so one that is killed still shows what
 * it removed. Writing never stops a run: a full disk is when cleanup is needed most.
 */
#pragma once

#include "db/cleanups.h"
#include "sessions/store/store.h"

enum {
	JOURNAL_RUNS = 200 /* see db_cleanups_prune */
};

struct outcome;
struct outcomes;

/* Zeroed, it records nothing. */
struct journal {
	struct store *store;
	int64_t id;
	int64_t kept;
};

void journal_begin(struct journal *journal, struct store *store, bool automatic);
/* Record a session that was removed or purged. */
void journal_add(struct journal *journal, const struct outcome *outcome);
/* Record the kept sessions. They are only counted, unless they were trimmed or need a person. */
void journal_add_kept(struct journal *journal, const struct outcomes *outcomes);
/* `error` is why the run stopped early, or NULL. */
void journal_end(struct journal *journal, const char *error);

/* The last run, or the last of `cleanup --auto`. run->id is 0 if there has been none. */
int journal_last(struct store *store, bool automatic_only, struct cleanup_run *run,
		 struct error *err);
/* Every run on record, newest first. */
int journal_read(struct store *store, struct cleanup_runs *runs, struct error *err);

#define JOURNAL_SPARES "spare"
#define JOURNAL_PACKAGES "packages"

/* Whether the entry is about spare trees or package caches. It then has only freed_bytes. */
bool journal_is_shared(const struct cleanup_entry *entry);
/* "ok", "needs_attention", "failed" or "unfinished". */
const char *journal_result(const struct cleanup_run *run);
