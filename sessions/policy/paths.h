/* The read-write, read-only and denied paths of the settings, as rules about files that exist. */
#pragma once

#include "sessions/config/pattern.h"
#include "sessions/policy/access.h"

/* A rule that cannot be enforced is an error with its origin. A grant of nothing is a note. */
int paths_add(const struct access *access, struct error *err);

/* Add what the pattern matches; for a folder, nothing below it. Links are left to the caller. */
int paths_match(const struct pattern *pattern, struct strv *matches, struct strv *unreadable,
		struct error *err);
/* False only if a rule, as it is written, is known to match nothing now. */
bool paths_may_match(const char *rule, const char *tree);
/* The folders and files that the rules so far make writable. */
void paths_writable(const struct access *access, struct strv *writable);
