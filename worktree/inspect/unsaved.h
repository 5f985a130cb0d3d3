/* Work that no commit holds: in the tree, in either git directory, or in a repository inside. */
#pragma once

#include "worktree/inspect/tree_scan.h"

/* Describe the first such work in *found, or leave it NULL. What cannot be checked is a failure. */
int unsaved_find(const struct confined_git *confined, const struct tree_scan *scan, char **found,
		 struct error *err);

/* Whether another repository, whose top folder is open, is clean and has nothing unpushed. */
bool unsaved_is_absent(const struct confined_git *confined, const struct git *git, int top);
