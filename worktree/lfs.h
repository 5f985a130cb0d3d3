/* Git LFS keeps large files beside git's objects, so fetching commits does not bring them. */
#pragma once

#include "worktree/view.h"

/* Copy the LFS objects that only the private git directory has to the host, checking each. */
int lfs_save(const struct view *view, struct error *err);
