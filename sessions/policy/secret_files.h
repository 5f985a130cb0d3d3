/* hideSecrets: `.env` and `.env.*` files. */
#pragma once

#include "sessions/policy/access.h"

/* `found` gains the files, relative to the tree, that are to be masked unless git tracks them. */
int secrets_find(const struct access *access, struct strv *found, struct error *err);
void secrets_mask(const struct access *access, const char *path);

/* For any file in a granted folder, where no git says what is tracked. */
void secrets_mask_outside(const struct access *access, const char *path);
