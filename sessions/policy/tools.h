/* Toolchains outside the system folders: readable, without the files that hold their tokens. */
#pragma once

#include "sessions/policy/access.h"

/*
 * Show the known toolchains of the real home, and the programs on PATH without their projects. A
 * review gets only what is recognised as a toolchain. Add the grants first.
 */
/* `shared` gains those that installers write: see same_paths_finish. */
void tools_add(const struct access *access, struct strv *shared);
/* The variables with which they find their files while HOME is private. */
void tools_env(const char *tree, struct strv *env);

/* The installation of one program: readable inside, wherever it is. */
/* Show a program's file, the npm packages or Python environment around it, and its interpreter. */
void program_add(const struct access *access, const char *name, const char *origin);
