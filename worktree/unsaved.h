/* Work that no commit holds: in the tree, in either git directory, or in a repository inside. */
#pragma once

#include "worktree/survey.h"

/* Describe the first such work in *found, or leave it NULL. What cannot be checked is a failure. */
int unsaved_find(const struct view *view, const struct survey *survey, char **found,
		 struct error *err);

/* A worktree that the agent has added in its home or /tmp, or NULL. The caller frees. */
char *unsaved_worktree_outside(const struct view *view, const struct survey *survey);
