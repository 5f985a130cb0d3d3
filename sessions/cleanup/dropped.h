/* The caches that removing or trimming a session destroys, for telling the user. */
#pragma once

#include "worktree/survey.h"

/* Add the caches that removal drops. Beside `unsaved` work, those with a repository stay. */
void dropped_select(const struct survey *survey, bool unsaved, struct strv *in_tree);
/* Add `in_tree`, and those that the home has, as "~/.cache". */
void dropped_name(const struct workspace *space, const struct strv *in_tree, struct strv *names);
/* What deleting all of them would free now. */
int64_t dropped_bytes(const struct workspace *space, const struct strv *in_tree);
