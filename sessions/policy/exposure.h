/* Tells the user when a grant gives away much more than it seems to. */
#pragma once

#include "sessions/policy/access.h"

/* Add one note if the rules so far make the real home writable, or show ~/.ssh. */
void exposure_note(const struct access *access);
