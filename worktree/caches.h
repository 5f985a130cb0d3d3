/* Folders that tools can rebuild. A name alone proves nothing: a marker must vouch for it. */
#pragma once

#include "base/error.h"

/* Whether the folder `name` in `dir_fd` is a cache, provided that git ignores it. */
bool cache_is_vouched_for(int dir_fd, const char *name);

/* Where package managers keep their downloads, below a home. NULL-terminated and sorted. */
extern const char *const cache_home_paths[];
