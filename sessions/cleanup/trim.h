/* Drops the caches of sessions that stay. */
#pragma once

#include "sessions/cleanup/act.h"

struct trim_request {
	bool dry;
	int64_t min_idle;
	int64_t wanted; /* stop once this many bytes are free; CONFIG_NO_LIMIT for all */
	assess_progress *progress;
};

/*
 * Trim the kept sessions of `outcomes` that are neither protected nor unreadable, longest idle
 * first, and note it in their outcomes. Each is looked at afresh under its lock.
 */
void trim_kept(struct store *store, const struct trim_request *request, struct outcomes *outcomes);

/* What the sessions of every repository take: measured now with their pools, or as last stored. */
int trim_measure_total(struct store *store, int64_t *bytes, struct error *err);
int trim_stored_total(struct store *store, int64_t *bytes, struct error *err);
