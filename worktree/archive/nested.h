/* The other repositories and worktrees that an agent makes: in its tree, its home or its /tmp. */
#pragma once

#include "worktree/inspect/tree_scan.h"

/* Add the top folder of each below the open folder, which is "." itself. The result is sorted. */
int nested_find(int top, struct strv *repositories, struct error *err);

/*
 * Before a removal. A clone of the session's repository borrows objects that are about to go, so it
 * gets its own copy of all that the base lacks. `unsaved` gets those outside the tree, named as the
 * agent sees them, that cannot be shown to hold no work of their own.
 */
int nested_prepare(const struct confined_git *confined, const struct tree_scan *scan,
		   struct strv *unsaved, struct error *err);

struct path_change {
	const char *from, *to; /* `from` is NULL at the end of a list */
};

/*
 * Mend the files below `folder` by which git finds its other parts, such as `.git` and
 * `alternates`, after these changes of path. What borrows from any pool beside `pool` then borrows
 * from that one, unless it is NULL.
 */
int nested_repoint(const char *folder, const struct path_change *changes, const char *pool,
		   struct error *err);
