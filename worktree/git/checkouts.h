/*
 * Tells which branches the worktrees of a repository are on, without starting git. A series of
 * questions reads every worktree's HEAD once, and again only after inotify has reported a change.
 */
#pragma once

#include <pthread.h>

#include "base/mem.h"

struct watched_repository;

/* Start it as CHECKOUTS_EMPTY. Threads may share it. */
struct checkouts {
	struct watched_repository *items;
	size_t len, cap;
	pthread_mutex_t turn;
};

#define CHECKOUTS_EMPTY                                                                            \
	{                                                                                          \
		.turn = PTHREAD_MUTEX_INITIALIZER                                                  \
	}

/*
 * True only if no worktree's HEAD, rebase or bisect can lead to `branch`. Where this is false, ask
 * git. For a single question, `known` is NULL.
 */
bool checkouts_branch_is_free(struct checkouts *known, const char *common_dir, const char *branch);
void checkouts_free(struct checkouts *known);
