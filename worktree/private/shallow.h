/* Copies the ends of a shallow repository's history into a private git directory. */
#pragma once

#include "worktree/git/oid.h"
#include "worktree/private/workspace.h"

/* Sorted. Read it after the refs that it must cover, and before the pool is topped up. */
int shallow_on_host(const struct workspace *space, struct oids *ends, struct error *err);

/* Make `ends` the list of a git directory that has no commits but the host's. */
int shallow_write(int git_dir_fd, const struct oids *ends, struct error *err);
/* The same for one in use: it also keeps its ends at commits that the host lacks. */
int shallow_follow(const struct workspace *space, const struct oids *ends, struct error *err);
