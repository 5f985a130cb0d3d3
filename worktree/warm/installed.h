/* Compares an installer's own record with its lock file. After a branch switch they differ. */
#pragma once

#include <stdbool.h>

/*
 * Both paths are below the open folder `top`, and `folder` holds what was installed. True also
 * where the installer keeps no record.
 */
bool installed_matches(int top, const char *lock, const char *folder);
