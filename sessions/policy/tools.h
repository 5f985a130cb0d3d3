/* Toolchains outside the system folders: readable, without the files that hold their tokens. */
#pragma once

#include "sessions/policy/access.h"

/*
 * Show the known toolchains of the real home, and the programs on PATH without their projects. A
 * review gets only what is recognised as a toolchain. Add the grants first. `shared` gains the
 * folders that installers write: see same_paths_finish.
 */
void tools_add(const struct access *access, struct strv *shared);
/* Show these, with the same care. The home, the checkout and the store are never shown. */
void tools_add_paths(const struct access *access, const struct strv *paths, const char *origin);
/* The variables with which they find their files while HOME is private. */
void tools_env(const char *tree, struct strv *env);
