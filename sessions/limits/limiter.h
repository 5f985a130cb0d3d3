/* Holds a live sandbox to its limits, from outside. For its supervisor. */
#pragma once

#include "sandbox/sandbox.h"
#include "sessions/limits/disk_watch.h"
#include "sessions/limits/scope.h"

/* The caller sets the first two, and zeroes the rest. */
struct limiter {
	const struct session *session;
	const struct sandbox *sandbox;

	int64_t amounts[LIMIT_KINDS]; /* in force */
	struct cgroup_scope scope;
	int64_t hits[LIMIT_KINDS]; /* of the scope, when they were last reported */
	struct disk_watch disk;
};

/* At the start, and again after a change. A limit that cannot be enforced is an error. */
int limiter_apply(struct limiter *limiter, const struct sandbox_settings *settings,
		  struct strv *notes, struct error *err);
/* Once a job has ended: the limit that was met since the last call, or LIMIT_KINDS. */
enum limit_kind limiter_find_hit(struct limiter *limiter, int status);
/* What happened, and the remedy. The caller frees. */
char *limiter_explain(const struct limiter *limiter, enum limit_kind kind);
void limiter_free(struct limiter *limiter);

/* The size of each folder that lies in memory, or 0 for the usual. */
int64_t limiter_memory_folder_bytes(const struct sandbox_settings *settings);
