/*
 * Fills a tree. We write the files that are their blobs byte for byte. Git writes those that it
 * converts, and the whole tree if anything about it is unusual; filters come from the commit's
 * attributes, so that runs in a confined git. What git writes is flushed to the disk, and what we
 * write is recorded instead (checkout/written.h).
 */
#pragma once

#include "worktree/private/confined_git.h"

/*
 * A new session's whole tree, with the index on both sides. `bytes` is what the tree then takes on
 * disk, as du counts it, or -1 if that is unknown.
 */
int checkout_new(const struct workspace *space, int64_t *bytes, struct error *err);

/* Have git bring a tree that has an index, and no edits, to HEAD. Shares the index too. */
int checkout_update(const struct workspace *space, struct error *err);
/* Give a new linked worktree's host side a copy of the private index. A clone has no such side. */
int checkout_share_index(const struct workspace *space, struct error *err);

/* Write the index's entries at `paths`, a NUL-separated list, through no symbolic link. */
int checkout_paths(const struct confined_git *confined, const struct buf *paths, struct error *err);
