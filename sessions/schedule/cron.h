/* Our one line in the user's crontab. Every other byte of it stays as it is. */
#pragma once

#include "sessions/schedule/job.h"

/* A usage error unless cron can keep to that many seconds. */
int cron_check_interval(int64_t every, struct error *err);

/* Add the line, or replace it where it stands. */
int cron_install(const struct schedule_job *job, struct error *err);
/* On a machine without cron, nothing is installed. */
int cron_find(struct schedule_entry *entry, struct error *err);
int cron_remove(struct error *err);

/* Set the variables that the crontab sets above our line. */
int cron_add_variables(struct strv *env, struct error *err);

/* Whether a cron daemon is there to read the crontab. In doubt, yes. */
bool cron_is_running(void);
