/*
 * Runs a batch on this machine. A short-lived child makes each task's session and starts its run,
 * detached. So a run outlives the runner, and whoever drives next reads its end from the session.
 */
#pragma once

#include "sessions/batch/driver.h"

enum { BATCH_DEFAULT_JOBS = 4 };

int batch_local_drive(struct batch_driver *driver, struct error *err);
/* Cancel its tasks, and stop those that run. */
int batch_local_cancel(struct store *store, const struct batch *batch, struct error *err);
