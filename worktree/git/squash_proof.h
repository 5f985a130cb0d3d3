/* Whether a commit already has every change of a branch, as after a squash or a rebase. */
#pragma once

#include "worktree/git/git.h"

/*
 * Find the oldest commit in `target`, since it and `tip` parted, that merging `tip` would not
 * change. *holder stays unset if there is none, and in a SHA-256 repository. `git` and the folder
 * `objects` both have all three. No attribute or merge driver has a say.
 */
int squash_proof_find(const struct git *git, const char *objects, const struct oid *tip,
		      const struct oid *target, struct oid *holder, struct error *err);
