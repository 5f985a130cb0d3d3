/* The installation of one program: readable inside, wherever it is. */
#pragma once

#include "sessions/policy/access.h"

/* Show a program's file, the npm packages or Python environment around it, and its interpreter. */
void program_add(const struct access *access, const char *name, const char *origin);
