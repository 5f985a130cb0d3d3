/* Fills a tree. Filters come from the commit's attributes, so this too runs in a view. */
#pragma once

#include "worktree/view.h"

/*
 * A new session's whole tree, with the index on both sides. `bytes` is what the tree then takes on
 * disk, as du counts it, or -1 if that is unknown.
 */
int checkout_new(const struct workspace *space, int64_t *bytes, struct error *err);

/* Write the index's entries at `paths`, a NUL-separated list, through no symbolic link. */
int checkout_paths(const struct view *view, const struct buf *paths, struct error *err);
