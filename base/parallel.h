/*
 * Work on several cores. Threads last only as long as the call that starts them, so a caller may
 * fork again afterwards. Where no thread can be started, the calling one does all the work.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

enum {
	PARALLEL_MAX_WORKERS = 16,
	PARALLEL_CACHE_LINE = 64, /* align to it what each worker writes on its own */
};

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct parallel {
	/* `worker` is below parallel_workers(), and no two calls that overlap have the same. */
	int (*run)(struct parallel *self, size_t index, size_t worker, struct error *err);
};

/* The cores that this process may use, from 1 to PARALLEL_MAX_WORKERS. */
size_t parallel_workers(void);

/*
 * Run `job` once for each index below `count`, begun in rising order. After a failure no more are
 * begun, and the error is that of the first.
 */
int parallel_each(struct parallel *job, size_t count, struct error *err);

/* One piece of work beside the caller's own. Start it zeroed, but for `run`. */
struct async_task {
	void (*run)(struct async_task *self);
	pthread_t thread;
	bool started;
};

void async_task_start(struct async_task *task);
/* Wait for its end, if it was started. */
void async_task_join(struct async_task *task);
