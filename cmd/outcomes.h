/* What `cleanup` and `rm` did, in the form that they share. */
#pragma once

#include "sessions/cleanup/act.h"

void outcomes_print_json(const struct outcomes *outcomes);
void outcomes_print_table(const struct outcomes *outcomes, bool with_repo);

/* The total, and the command for each kind of session that was kept. */
void outcomes_print_advice(const struct outcomes *outcomes, bool with_repo);
