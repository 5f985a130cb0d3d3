/* Asks things of Slurm, through its own commands. A batch's jobs have its shared folder's name. */
#pragma once

#include "sessions/batch/plan.h"

/* Submit the queued tasks that have no job, in as few job arrays as MaxArraySize allows. */
int slurm_submit(struct store *store, const struct batch *batch, struct error *err);
int slurm_cancel(const struct batch *batch, struct error *err);

/* All of a batch's jobs that Slurm still knows: sorted lines of "JOB STATE". */
int slurm_list(const struct batch *batch, struct strv *jobs, struct error *err);
/* Such as "RUNNING". NULL if it is not among them. */
const char *slurm_state(const struct strv *jobs, const char *job);
