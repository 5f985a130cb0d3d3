/* Writes git's index file, version 2, for entries of stage 0 without flags. */
#pragma once

#include "worktree/git/index.h"

/* Replace the cache tree by one that is hashed from the entries, whose names must be ordinary. */
void record_cache_tree(struct index *index);

/* The whole file, with its cache tree and checksum. */
void record_format(const struct index *index, struct buf *file);
/* Make `file` the index of a git directory, under git's lock. */
int index_write_file(const struct buf *file, const char *git_dir, struct error *err);
