/* The flows of `batch`, on this machine or on Slurm. */
#pragma once

#include "sessions/batch/driver.h"

#define BATCH_DRIVER_COMMAND "__batch"

struct batch_request {
	const char *file;
	const char *agent; /* for the lines that name none; may be NULL */
	const char *base;  /* may be NULL */
	bool fetch, here, on_slurm;
};

/* Check it all, find the base, and store it. The caller has set the batch's scope and options. */
int batch_create(struct store *store, const struct batch_request *request, struct batch *batch,
		 struct error *err);
/* Drive it, or watch another process do so. */
int batch_drive(struct batch_driver *driver, struct error *err);
/* Leave that to a process that outlives this one. Jobs are submitted first, to show what fails. */
int batch_drive_in_background(struct store *store, const struct batch *batch, struct error *err);
/* That process. */
int batch_driver_run(const char *store_root, int64_t id, struct error *err);
/* If nobody drives it, store what has ended meanwhile. */
int batch_settle(struct store *store, const struct batch *batch, struct error *err);
/* Queue again what has failed, was cancelled or was interrupted. */
int batch_requeue(struct store *store, const struct batch *batch, struct error *err);
int batch_cancel(struct store *store, const struct batch *batch, struct error *err);
