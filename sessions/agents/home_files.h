/* Writes in a session's home. That is the agent's, so no link in it is followed. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

enum {
	HOME_MAX_FILES = 10000,
	HOME_MAX_MIB = 100,
	HOME_MAX_DEPTH = 16,
};

/* Open the folder that holds `path`, making what is missing of it. */
int home_open_parent(int home, const char *path, struct error *err);
/* Make a file, unless something has its name already. */
int home_add_file(int home, const char *path, const char *text, struct error *err);

/* All zero is a fresh start. */
struct home_copy {
	size_t files;
	int64_t bytes;
	bool cut_short; /* by one of the limits */
};

/*
 * Copy a file or folder of the user's, if it exists, replacing nothing. The user's own links are
 * followed, since they would lead nowhere inside. Repositories and files of secrets are left out.
 */
int home_copy(struct home_copy *copy, const char *from, int home, const char *path,
	      struct error *err);
