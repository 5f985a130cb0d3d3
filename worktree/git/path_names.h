/* Which paths we dare to write ourselves. Git has the last word on all the others. */
#pragma once

#include <stdbool.h>

/*
 * False for every path that git refuses under any setting: one with an empty part, "." or "..", or
 * with .git in a spelling that some filesystem takes for it, and a symbolic link with .gitmodules
 * in one. Also false for a few near misses, and for very long or deep paths.
 */
bool names_are_ordinary(const char *path, bool is_link);
