/*
 * Locks that keep out other processes and other threads, and that the kernel drops when their
 * holder dies. They are POSIX record locks on one file, so no child inherits them, and opening and
 * closing that file a second time would release them all. A thread may take a lock that it holds,
 * and keeps it until the last lock_free, which any thread may call.
 *
 * Take them in the order of this enum.
 */
#pragma once

#include <sys/types.h>

#include "sessions/store/store.h"

enum lock_kind {
	LOCK_CLEANUP,  /* id 0: a cleanup is under way, or the database is being rebuilt */
	LOCK_CHANGE,   /* a session is being created, started, pinned, removed or restored */
	LOCK_LIVE,     /* it has a supervisor */
	LOCK_RUN,      /* its `run` has not ended */
	LOCK_SYNC,     /* its commits or refs are being exchanged with the host */
	LOCK_SPARE,    /* by repository id: its spare tree is being made, taken or dropped */
	LOCK_REPO,     /* by repository id: its worktrees, config or pools are changing */
	LOCK_ASKING,   /* its gateway has a request that waits for an answer */
	LOCK_DELIVERY, /* a `run` has taken a message to start the agent with */
	/* What its agent is doing, if the agent reports that. The supervisor holds one at most. */
	LOCK_WORKING,
	LOCK_QUESTION,
	LOCK_PROMPT,
	LOCK_PUSH,  /* its gateway is pushing; out of order, this comes before LOCK_SYNC */
	LOCK_SETUP, /* `new` has returned, and its `setup` goes on; this comes before all others */
	LOCK_DEAF,  /* its agent seems to be at its prompt, but no message can be typed */
	LOCK_KINDS,
};

/* Zeroed, it holds nothing. */
struct lock {
	const struct store *store;
	enum lock_kind kind;
	int64_t id;
};

/* Waits. What `lock` held before is released once the new one is taken. */
int lock_take(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	      struct error *err);
/* Does not wait; *taken says whether it was free. */
int lock_try(struct lock *lock, const struct store *store, enum lock_kind kind, int64_t id,
	     bool *taken, struct error *err);
/* The same for a caller to whom a failure is as good as a rival. Returns whether it has it. */
bool lock_take_if_free(struct lock *lock, const struct store *store, enum lock_kind kind,
		       int64_t id);
/* Whether another process or thread holds it. In doubt, yes. */
bool lock_is_held(const struct store *store, enum lock_kind kind, int64_t id);
/* The same for all kinds at once, at the cost of one. */
bool lock_any_is_held(const struct store *store, int64_t id);
/* The other process that holds it, or 0. */
pid_t lock_holder(const struct store *store, enum lock_kind kind, int64_t id);

void lock_free(struct lock *lock);
