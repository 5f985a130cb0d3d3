/* The read-write, read-only and denied paths of the settings, as rules about files that exist. */
#pragma once

#include "base/path.h"
#include "sessions/policy/access.h"
#include "sessions/policy/pattern.h"

/* A rule that cannot be enforced is an error with its origin. A grant of nothing is a note. */
int paths_add(const struct access *access, struct error *err);

/* Add what the pattern matches; for a folder, nothing below it. Links are left to the caller. */
int paths_match(const struct pattern *pattern, struct strv *matches, struct strv *unreadable,
		struct error *err);
/* False only if a rule, as it is written, is known to match nothing now. */
bool paths_may_match(const char *rule, const char *tree);
/* The folders and files that the rules so far make writable. */
void paths_writable(const struct access *access, struct strv *writable);

/* The denied paths of the settings, as a test for paths from the top of the tree. Start it zeroed.
 */
struct denied_paths {
	struct path_test test;
	const struct workspace *space;
	struct pattern *items;
	size_t len, cap;
};

/* NULL if nothing is denied. A rule counts whether it names the tree or the main checkout. */
struct path_test *denied_paths_open(struct denied_paths *denied,
				    const struct sandbox_settings *settings,
				    const struct workspace *space);
void denied_paths_free(struct denied_paths *denied);
