/* What the local runner and the Slurm collector are given. Whoever drives holds LOCK_BATCH. */
#pragma once

#include "sessions/batch/plan.h"

struct batch_driver {
	/* The caller sets these, and zeroes the rest. */
	struct store *store;
	const struct batch *batch;
	bool starts_tasks; /* otherwise it only sees to those that have started */
	bool looks_once;   /* it does not wait for them */
	int interrupt;     /* once this is readable, the batch is cancelled; or -1 */
	void (*progress)(const size_t counts[BATCH_STATES]); /* may be NULL */

	bool was_interrupted;
	struct error obstacle; /* why tasks or results were left waiting */
};

/* Tell `progress`, and fill `counts`. */
int batch_driver_count(struct batch_driver *driver, size_t counts[BATCH_STATES], struct error *err);
/* Wait so long at most, or for one of `fds`. Returns whether it has just been interrupted. */
bool batch_driver_pause(struct batch_driver *driver, const int *fds, size_t count, int ms);
void batch_driver_free(struct batch_driver *driver);
