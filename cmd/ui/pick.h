/* `cleanup --pick`: a person's ticks in place of the merge rule. */
#pragma once

#include "cmd/ui/checklist.h"
#include "sessions/cleanup/assess.h"

/* Fails, as a usage error, unless there is a terminal to show the list on. */
int pick_require_terminal(struct error *err);
/* If the list is accepted, change the verdicts to match its ticks. */
int pick_sessions(struct assessments *results, bool with_repo, enum checklist_end *end,
		  struct error *err);
