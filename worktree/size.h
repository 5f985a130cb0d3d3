/* Disk use in allocated bytes, as `du` counts it. */
#pragma once

#include <stdint.h>

#include "base/strv.h"

struct size_links;

/* Counts a file with several hard links once, over all its measurements. Start it zeroed. */
struct size_meter {
	struct size_links *seen;
};

struct size {
	int64_t total;
	int64_t caches; /* the part of `total` in the folders that were named as caches */
};

/*
 * Measure `name` in the open folder `dir_fd`, with all below it on the same mount. What does not
 * exist is empty, and what cannot be read is passed over. `caches` is a sorted list of paths below
 * `name`, or NULL.
 */
void size_measure(struct size_meter *meter, int dir_fd, const char *name, const struct strv *caches,
		  struct size *size);

/* The bytes below `name` that deleting it would free: files with no hard link elsewhere. */
int64_t size_unshared(int dir_fd, const char *name);

void size_meter_free(struct size_meter *meter);
