/* Finds the .env files in a session's tree, and reads only the folders that have changed. */
#pragma once

#include "sessions/policy/access.h"

/* Adds them, relative to the tree. Masks what it cannot read, and notes what it left out. */
void secret_search(const struct access *access, struct strv *secrets);
