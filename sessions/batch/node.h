/* One Slurm job: runs a task in a store of its own on the node's disk, and writes the result back.
 */
#pragma once

#include "base/error.h"

#define BATCH_NODE_COMMAND "__batch-node"

/*
 * `round` names the job array, and Slurm gives the index. Once `interrupt` is readable, the task is
 * stopped and nothing is written, so that a job which Slurm requeues starts afresh.
 */
int batch_node_run(const char *shared_folder, const char *round, int interrupt, struct error *err);
