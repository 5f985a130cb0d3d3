/* Carries out verdicts. */
#pragma once

#include "sessions/cleanup/assess.h"
#include "sessions/cleanup/journal.h"
#include "sessions/lifecycle/remove.h"

enum action {
	ACTION_KEPT,
	ACTION_WOULD_REMOVE,
	ACTION_REMOVED,
	ACTION_WOULD_PURGE,
	ACTION_PURGED,
};

struct outcome {
	struct assessment *assessment; /* whose verdict is the final one */
	enum action action;
	int64_t bytes; /* freed or to be freed; of a kept session, its last known size */
	int64_t archived_bytes;
	bool trimmed;          /* it is kept, and loses caches */
	int64_t trimmed_bytes; /* freed by that, or to be freed */
};

struct outcomes {
	struct outcome *items;
	size_t len, cap;
	int64_t freed_bytes;
	int64_t spare_bytes;     /* the part of that which was spare trees */
	int64_t package_bytes;   /* and the part which was shared package caches */
	bool incomplete;         /* a forge or a tree could not be read */
	struct journal *journal; /* if set, what goes is recorded there at once */
};

/* Remove one session, with its assessment as the first check. Its plan gets what was dropped. */
int cleanup_remove(struct store *store, struct assessment *assessment, struct removal *removal,
		   struct error *err);

/* Add what would happen to one session, changing nothing. */
void cleanup_preview(struct assessment *assessment, struct outcomes *outcomes);
/*
 * Remove those whose verdict says so, several at a time, and add what happened to each, in order.
 * See remove.h for `force`. `progress` may be NULL.
 */
void cleanup_act(struct store *store, struct assessments *results, bool force,
		 assess_progress *progress, struct outcomes *outcomes);
/* Remove one and purge it. With `force`, one that cannot be read is destroyed unread. */
void cleanup_purge(struct store *store, struct assessment *assessment, bool force,
		   struct outcomes *outcomes);

void outcomes_add(struct outcomes *outcomes, struct outcome outcome);
size_t outcomes_count(const struct outcomes *outcomes, enum action action);
size_t outcomes_count_trimmed(const struct outcomes *outcomes);

/* What it destroyed for good, or would. Empty for a session that is kept whole. */
const struct drop_plan *outcome_plan(const struct outcome *outcome);

/* Whether only a person can get the session past this verdict's fault. */
bool verdict_is_fault(enum verdict verdict);
const char *action_name(enum action action);
void outcomes_free(struct outcomes *outcomes);
