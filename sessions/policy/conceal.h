/*
 * Hides masked files from git, too. An untracked one is excluded in the sandbox alone. A tracked
 * one gets skip-worktree in the private index, until its rule goes.
 */
#pragma once

#include "sessions/policy/access.h"

/* hideSecrets: `.env` and `.env.*` files. */
/* `found` gains the files, relative to the tree, that are to be masked unless git tracks them. */
int secrets_find(const struct access *access, struct strv *found, struct error *err);

/* For any file in a granted folder, where no git says what is tracked. */
void secrets_mask_outside(const struct access *access, const char *path);

/* Call this after every other denial. It first masks the `secrets` that git does not track. */
void conceal_masks(const struct access *access, const struct strv *secrets);
