/*
 * The masks in the tree, as git sees them: not at all. An untracked file is excluded, in the
 * sandbox alone. A tracked one gets skip-worktree in the private index, until its rule goes.
 */
#pragma once

#include "sessions/policy/access.h"

/* After every other denial. First masks the untracked ones of `secrets`, paths in the tree. */
int conceal_masks(const struct access *access, const struct strv *secrets, struct error *err);
