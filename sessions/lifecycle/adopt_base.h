/* Where a worktree that we did not make began, which decides whether it has commits of its own. */
#pragma once

#include "db/sessions.h"
#include "worktree/git/refs.h"

/* Set the row's base and base_commit. `host` is git on the worktree's own git directory. */
int adopt_find_base(const struct git *host, const struct git_head *head, struct session_row *row,
		    struct error *err);
