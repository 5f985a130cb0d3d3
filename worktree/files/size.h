/* Disk use in allocated bytes, as `du` counts it. A large folder is measured on all cores. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/strv.h"
#include "worktree/git/index.h"

struct size_links;

/* Counts a file with several hard links once, over all its measurements. Start it zeroed. */
struct size_meter {
	struct size_links *seen;
	int64_t linked_elsewhere; /* the bytes counted so far that have a link not yet met */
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
/*
 * The same for a tree in which `index` has entries below every folder, so that none can be a cache.
 * At any other folder it gives up and returns false, and the meter is of no more use.
 */
bool size_measure_tracked(struct size_meter *meter, const char *tree, const struct index *index,
			  struct size *size);
/* The same for all but the sorted paths `left_out`, which are not read. */
int64_t size_measure_without(struct size_meter *meter, const char *dir,
			     const struct strv *left_out);

/* The blocks of one entry: of a folder, without what it holds. 0 if it does not exist. */
int64_t size_of_entry(const char *path);
/* The same for an entry that a walk has met; 0 if the meter has met another link to it. */
int64_t size_count(struct size_meter *meter, const struct statx *stat);

/* The bytes below `name` that deleting it would free: files with no hard link elsewhere. */
int64_t size_unshared(int dir_fd, const char *name);

/*
 * Whether files can share blocks on the filesystem of this empty file, which is open for reading
 * and writing and stays as it is. A shared block counts in full for each file, and may outlive it.
 */
bool size_is_upper_bound(int empty_fd);

void size_meter_free(struct size_meter *meter);
