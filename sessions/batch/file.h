/* Reads and checks a batch file: JSON Lines or, if its name ends in .txt, a prompt on each line. */
#pragma once

#include "sessions/batch/plan.h"

enum { BATCH_MAX_BYTES = 16 * 1024 * 1024, BATCH_MAX_TASKS = 100000 };

/*
 * Gives each task its name, and work that names its agent: `agent` or that of `config`, unless the
 * line has its own. "-" is standard input. An error names the line.
 */
int batch_file_read(struct store *store, const struct batch *batch, const struct config *config,
		    const char *path, const char *agent, struct batch_tasks *tasks,
		    struct error *err);
