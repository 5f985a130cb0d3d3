/* The unattended cleanup as a scheduler has to start it, with none of the user's login set-up. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"
#include "sessions/store/store.h"

struct schedule_job {
	char *program;   /* this one */
	struct strv env; /* where the store, the settings and git are; never a token */
	int64_t every;   /* seconds */
};

/* What a scheduler holds of ours. */
struct schedule_entry {
	bool installed;
	bool enabled;  /* false if the scheduler will not act on it */
	int64_t every; /* 0 if someone has edited it into another rhythm */
	char *where;   /* the crontab's line, or the timer's file */
};

/* Fails for a path with a control character, which no scheduler's file can hold. */
int schedule_job_make(struct schedule_job *job, int64_t every, struct error *err);
void schedule_job_free(struct schedule_job *job);
void schedule_entry_free(struct schedule_entry *entry);

/* Whether the forges answer in a scheduler's bare environment, where tokens are missing. */

struct trial {
	size_t answered;      /* sessions about which a forge gave an answer */
	struct strv problems; /* each cause once */
};

/* Ask the forges about every session, in use or not, in this process's own environment. */
int trial_here(struct store *store, struct trial *trial, struct error *err);
/* The same in the job's. `inherited` is the scheduler's own. A failure is a problem, no error. */
void trial_run(const struct schedule_job *job, const struct strv *inherited, struct trial *trial);
void trial_free(struct trial *trial);
