/* Where the disk went, measured now, and how much of it a cleanup would give back. */
#pragma once

#include "sessions/cleanup/assess.h"
#include "sessions/store/measure.h"

struct inventory_item {
	struct session *session; /* borrowed */
	struct usage usage;
	int64_t records;     /* not in `usage`: see session_record_bytes */
	int64_t checkpoints; /* likewise, and not in `records` */
	int64_t abandoned;   /* in the repository, and so in no total: see
				worktree/archive/sidework.h */
	int64_t reclaimable;
};

struct inventory {
	struct inventory_item *items; /* largest first */
	size_t len, cap;
	int64_t records, checkpoints, abandoned;
	int64_t pools, packages, spares; /* what sessions share */
	int64_t total;
	int64_t reclaimable;
};

struct inventory_request {
	const struct config *config;
	bool with_shared; /* the sessions are all those of `repo_id`, so count what they share */
	int64_t repo_id;  /* 0 for every repository */
	assess_progress *progress;
};

/* Also stores each session's size. Start `inventory` zeroed. */
int inventory_take(struct store *store, struct sessions *list,
		   const struct inventory_request *request, struct inventory *inventory,
		   struct error *err);
void inventory_free(struct inventory *inventory);
