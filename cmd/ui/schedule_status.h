/* What `schedule status` prints: the entry that `scheduler` holds, and the last unattended run. */
#pragma once

#include "sessions/cleanup/journal.h"
#include "sessions/schedule/job.h"

void schedule_status_print(const char *scheduler, const struct schedule_entry *entry,
			   const struct cleanup_run *last, bool upper_bound);
void schedule_status_print_json(const char *scheduler, const struct schedule_entry *entry,
				const struct cleanup_run *last, bool upper_bound);
