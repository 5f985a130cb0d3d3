/* Starts the user's editor. */
#pragma once

#include "base/error.h"

/* On `folder`, but from outside it, and wait. `common_dir` is the repository whose core.editor
 * counts. */
int editor_open(const char *folder, const char *common_dir, int *status, struct error *err);
