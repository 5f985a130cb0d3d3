/* Toolchains outside the system folders: readable, without the files that hold their tokens. */
#pragma once

#include "sessions/policy/access.h"

/* The known ones under the real home, and the folders on PATH. After the grants. */
void tools_add(const struct access *access);
/* Show these, with the same care. The home, the checkout and the store are never shown. */
void tools_add_paths(const struct access *access, const struct strv *paths, const char *origin);
/* The variables with which they find their files while HOME is private. */
void tools_env(struct strv *env);
