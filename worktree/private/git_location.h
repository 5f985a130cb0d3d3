/*
 * A confined git has only the system's folders, and the user's git or git-lfs may be elsewhere, as
 * in a conda environment. An older git may not read what theirs has written.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "worktree/git/git.h"

/* Add those two programs to `policy`, read-only, start the sandbox, and give `git` its PATH. */
int git_location_start(struct sandbox *sandbox, struct sandbox_policy *policy, struct git *git,
		       struct error *err);
