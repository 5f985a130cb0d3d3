/* Folders that tools fill. A name alone proves nothing: a marker must vouch for it. */
#pragma once

#include "base/error.h"

enum cache_kind {
	CACHE_NONE,
	CACHE_TOOL,    /* only a tool writes there */
	CACHE_SCRATCH, /* build output and temp files, among which people do save things */
};

/* What the folder `name` in `dir_fd` is, provided that git ignores it. */
enum cache_kind cache_kind_of(int dir_fd, const char *name);
/* Whether a tool has marked the folder as its own from inside, and has had it ignore itself. */
bool cache_ignores_itself(int dir_fd, const char *name);

/* Below a home: where package managers keep their downloads, NULL-terminated, and its scratch. */
extern const char *const cache_home_paths[];
#define CACHE_HOME_SCRATCH ".cache"

bool cache_is_in_home(const char *home);
