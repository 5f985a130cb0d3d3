/* Carries out verdicts. */
#pragma once

#include "sessions/cleanup/assess.h"

enum action {
	ACTION_KEPT,
	ACTION_WOULD_REMOVE,
	ACTION_REMOVED,
};

struct outcome {
	const struct assessment *assessment; /* whose verdict is the final one */
	enum action action;
	int64_t bytes; /* freed or to be freed; of a kept session, its last known size */
	int64_t archived_bytes;
};

struct outcomes {
	struct outcome *items;
	size_t len, cap;
	int64_t freed_bytes;
	bool incomplete; /* a forge or a tree could not be read */
};

/* Add what would happen to one session, changing nothing. */
void cleanup_preview(struct assessment *assessment, struct outcomes *outcomes);
/* Remove it if its verdict says so, and add what happened. See remove.h for `force`. */
void cleanup_act(struct store *store, struct assessment *assessment, bool force,
		 struct outcomes *outcomes);

/* Whether only a person can get the session past this verdict's fault. */
bool verdict_is_fault(enum verdict verdict);
const char *action_name(enum action action);
void outcomes_free(struct outcomes *outcomes);
