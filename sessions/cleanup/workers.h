/* Works on many sessions at once, with a thread and a database connection for each core. */
#pragma once

#include "sessions/cleanup/assess.h"

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct workers_job {
	/* `store` is the worker's own, with a database connection of its own. */
	void (*run)(struct workers_job *self, struct store *store, struct assessment *item);
	/* Optional, like the next: only these items are worked on. */
	bool (*wants)(const struct assessment *item);
	/* Called after `run`, for one item at a time. It may use the caller's store. */
	void (*done)(struct workers_job *self, struct assessment *item);
	assess_progress *progress;
	const char *doing;
};

/*
 * Items are begun in order, but those that another process has locked come last. No session may be
 * among them twice.
 */
void workers_each(struct store *store, struct assessments *items, struct workers_job *job);
