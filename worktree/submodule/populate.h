/* Fills a new session's submodules from the host's copies of them, without the network. */
#pragma once

#include "worktree/private/submodule.h"

struct population {
	bool without_hooks;
	size_t filled;
	struct strv left_empty; /* "'PATH': why", for each that could not be filled */
};

void population_free(struct population *population);

/* No command has run in the session yet. If the tree has no .gitmodules, this starts no process. */
int populate_submodules(const struct workspace *session, struct population *population,
			struct error *err);

/* Make a host side again, at the base commit, if it went with git's record of the worktree. */
int populate_lost_host_side(const struct submodule *submodule, struct error *err);
