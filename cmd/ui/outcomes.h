/* What `cleanup` and `rm` did, in the form that they share. */
#pragma once

#include "sessions/cleanup/act.h"

/* The total as words, which say so if it is an upper bound. The caller frees. */
char *outcomes_freed(const struct outcomes *outcomes);

void outcomes_print_json(const struct outcomes *outcomes);
/* What a session loses for good, and its unmerged work. `dry`: nothing has happened yet. */
void outcome_print_losses(const struct outcome *outcome, bool with_repo, bool dry);
/* Print a row for each session, and then its losses. */
void outcomes_print_table(const struct outcomes *outcomes, bool with_repo, bool dry);
/* Only what needs a person, as warnings. */
void outcomes_print_faults(const struct outcomes *outcomes);
