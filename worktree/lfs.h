/* Git LFS keeps large files beside git's objects, so fetching commits does not bring them. */
#pragma once

#include "worktree/view.h"

/* Copy the LFS objects that only the private git directory has to the host, checking each. */
int lfs_save(const struct view *view, struct error *err);

/* Where a repository keeps the object with this SHA-256. The caller frees. */
char *lfs_object_path(const char *common_dir, const char *name);
/* Store a copy of the file `source` there, if it matches. Writers that may overlap must differ. */
int lfs_take(const char *common_dir, const char *name, int source, const char *writer,
	     struct error *err);
