/*
 * The masks in the tree, as git sees them: not at all. An untracked file is excluded, in the
 * sandbox alone. A tracked one gets skip-worktree in the private index, until its rule goes.
 */
#pragma once

#include "sessions/policy/access.h"

/* hideSecrets: `.env` and `.env.*` files. */

/* `found` gains the files, relative to the tree, that are to be masked unless git tracks them. */
int secrets_find(const struct access *access, struct strv *found, struct error *err);

/* For any file in a granted folder, where no git says what is tracked. */
void secrets_mask_outside(const struct access *access, const char *path);

/* After every other denial. First masks the untracked ones of `secrets`, paths in the tree. */
int conceal_masks(const struct access *access, const struct strv *secrets, struct error *err);
