/* A dry run of the job in a scheduler's bare environment, where tokens and agents are missing. */
#pragma once

#include "sessions/schedule/job.h"

struct trial {
	size_t answered;      /* sessions about which a forge gave an answer */
	struct strv problems; /* each cause once */
};

/* `inherited` is what the scheduler itself would set. A job that fails is a problem, not an error.
 */
void trial_run(const struct schedule_job *job, const struct strv *inherited, struct trial *trial);
void trial_free(struct trial *trial);
