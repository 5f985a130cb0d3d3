/* Asks of paths that may not exist yet whether the settings deny them. */
#pragma once

#include "base/path.h"
#include "sessions/config/pattern.h"
#include "sessions/config/sandbox.h"
#include "worktree/private/workspace.h"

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
