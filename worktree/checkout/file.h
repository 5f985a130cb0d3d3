/* Makes one entry of a new tree: always as something new, and through no symbolic link. */
#pragma once

#include <stdatomic.h>

#include "worktree/checkout/blobs.h"

enum {
	FILE_CHUNK_BYTES = 256 * 1024
};

/* What all the files of one tree share. */
struct file_maker {
	const struct git *host;
	const struct index *index;
	struct timespec stamp; /* their time of modification, which must lie in the past */
	atomic_bool cannot_share_blocks;
};

struct file {
	struct file_maker *maker;
	const struct index_entry *entry;
	int dir;
	const char *name;
	char *chunk; /* FILE_CHUNK_BYTES of scratch space */
	bool made;
	struct statx stat; /* once it is made */
};

/*
 * Make it from its namesake in `source_dir`, sharing blocks where the filesystem can, if the bytes
 * hash to the entry's blob. If they do not, or there are none, it succeeds with nothing made. The
 * source may be changing meanwhile, and `source_dir` may be -1. A submodule needs no source.
 */
int file_copy(struct file *file, int source_dir, struct error *err);
/* Make it from the next of `blobs`. */
int file_extract(struct file *file, struct blobs *blobs, struct error *err);
