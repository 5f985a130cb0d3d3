/* Deletes files for good. Follows no link, crosses no mount, and copes with read-only folders. */
#pragma once

#include "base/error.h"

/*
 * Delete `name` in the open folder `dir_fd`, with all below it. What is already gone is no error.
 * A mount point below it is left as it is, and is an error.
 */
int erase(int dir_fd, const char *name, struct error *err);
