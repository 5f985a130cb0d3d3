/* Finds linked worktrees by their pointer files alone: git in an unknown tree could run anything.
 */
#pragma once

#include "base/strv.h"
#include "db/sessions.h"

/* The innermost folder around `path`, a resolved one, that has a .git; or NULL. The caller frees.
 */
char *adopt_find_top(const char *path);

/* Set the row's tree, link, git_dir and repo_path. Fails unless `tree` is a sound linked worktree.
 */
int adopt_locate(const char *tree, struct session_row *row, struct error *err);

/* Add the trees that the repository has a record of, sorted. They may have been deleted. */
int adopt_list_trees(const char *common_dir, struct strv *trees, struct error *err);
