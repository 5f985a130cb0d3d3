/*
 * Proves a policy by trying to break it from inside. It changes none of the user's files, and
 * reaches only listeners of its own, on loopback.
 */
#pragma once

#include "sessions/store/scope.h"

struct probe_result {
	const char *check;
	bool expected; /* to be allowed */
	bool actual;
};

struct probe_results {
	struct probe_result *items;
	size_t len, cap;
	bool open; /* there is no sandbox */
};

/* `session` is NULL for what a new session of `repo` would get. */
int probe(const struct store *store, const struct repo *repo, const struct session *session,
	  struct probe_results *results, struct error *err);
void probe_results_free(struct probe_results *results);
