/* What a run changed, and what to do next. */
#pragma once

#include "sessions/work/work_summary.h"

/* On standard error. It never fails: what it cannot find out, it says. */
void summary_print(struct store *store, struct session *session);
void summary_print_work(const struct session *session, const struct work_summary *work);
