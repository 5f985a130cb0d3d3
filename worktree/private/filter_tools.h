/*
 * The user's filters may need programs outside the system's folders. A record in the session's
 * folder tells our confined git which to show, with the masks and variables that the session itself
 * gets.
 */
#pragma once

#include "worktree/private/workspace.h"

/* Record the tools, links and masks of `policy` that lie outside the session, and `env`. */
int filter_tools_save(const struct workspace *space, const struct sandbox_policy *policy,
		      const struct strv *env, struct error *err);
/* Add them. Without a record, nothing is added. */
void filter_tools_load(const struct workspace *space, struct sandbox_policy *policy,
		       struct strv *env);
/* Give another tree the same record, if there is one. */
int filter_tools_copy(const struct workspace *from, const struct workspace *to, struct error *err);
