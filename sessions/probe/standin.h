/*
 * A stand-in for a session, with an empty tree of its own, so that a probe can plant canaries and
 * be refused without changing the real one. It has no row, and adds nothing to the repository.
 */
#pragma once

#include "sessions/store/locks.h"
#include "sessions/store/scope.h"

#define STANDIN_SECRET ".env"

struct standin {
	struct session session;
	struct lock only_one;
	char *outside; /* a folder of its own that no sandbox shows */
};

int standin_make(struct standin *standin, const struct store *store, const struct repo *repo,
		 bool sandboxed, struct error *err);
void standin_free(struct standin *standin);
