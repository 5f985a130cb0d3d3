/* Deletes files for good. Follows no link, crosses no mount, and copes with read-only folders. */
#pragma once

#include "base/error.h"

/*
 * Delete `name` in the open folder `dir_fd`, with all below it. What is already gone is no error.
 * A mount point below it is left as it is, and is an error.
 */
int erase(int dir_fd, const char *name, struct error *err);
/* The same, but what we have no right to delete, such as another user's folder, simply stays. */
int erase_permitted(int dir_fd, const char *name, struct error *err);
/* The same for each of `paths` below `root`, reached through no link and in no read-only folder. */
int erase_below(const char *root, const char *const *paths, struct error *err);
