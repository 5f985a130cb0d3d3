/* A sparse checkout on the host's side, as the private git directory must see it. */
#pragma once

#include "worktree/view.h"

/*
 * Files that the host-side index skips and the tree lacks would look deleted, so skip them in the
 * private index too. No flag is copied for a file that is there, since it could hide an edit.
 */
int adopt_follow_sparse(const struct view *view, struct error *err);
