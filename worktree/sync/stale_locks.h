/* The lock files that a killed git leaves. Only the caller can know that no git is at work. */
#pragma once

#include "worktree/private/workspace.h"

/* Add the paths of those below a git directory, or a folder of one, or delete them. */
void stale_locks_in(const char *folder, bool delete, struct strv *paths);
/* The same for a session's private git directories. `paths` may be NULL in both. */
void stale_locks_of_session(const struct workspace *space, bool delete, struct strv *paths);
