/* The child of the local runner: makes one task's session, runs `setup`, and starts the run. */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define BATCH_TASK_COMMAND "__batch-task"

/* What the user should know goes to standard output, each note ending with a zero byte. */
int batch_starter_run(const char *store_root, int64_t task_id, struct error *err);
