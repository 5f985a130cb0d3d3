/* What an unfinished rebase, merge or the like leaves in a git directory. Read as data only. */
#pragma once

#include "worktree/git/git.h"

/* "a rebase", "a merge" and so on, or NULL. */
const char *operation_in_progress(const char *git_dir);
/* Whether a rebase or a bisect there will move or return to `branch`, which is a full name. */
bool operation_holds_branch(const char *git_dir, const char *branch);
/* The entries of a git directory without which that cannot be so. */
#define OPERATION_HOLDERS ARGV("rebase-merge", "rebase-apply", "BISECT_START")

/*
 * The objects that state files in `git_dir` name, which no ref may reach. `git` runs on that
 * directory. With `with_reflog`, also those in the reflog of its HEAD.
 */
int operation_objects(const struct git *git, const char *git_dir, bool with_reflog,
		      struct oids *commits, struct oids *others, struct error *err);
