/* Our systemd user timer and service. Another unit of the same name is left alone. */
#pragma once

#include "sessions/schedule/job.h"

int timer_check_interval(int64_t every, struct error *err);

/* If systemd does not take the units, what was there before is put back. */
int timer_install(const struct schedule_job *job, struct error *err);
/* These two start systemctl only if our units are there. */
int timer_find(struct schedule_entry *entry, struct error *err);
int timer_remove(struct error *err);

/* Set the variables that systemd gives to every unit of the user. */
int timer_add_variables(struct strv *env, struct error *err);
