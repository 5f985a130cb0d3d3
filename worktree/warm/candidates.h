/* Which of the main checkout's ignored folders and files suit a new tree. */
#pragma once

#include "worktree/warm/warm.h"

enum warm_kind {
	KIND_NODE,
	KIND_PYTHON,
	KIND_COMPOSER,
	KIND_BUILD,
};

/* Paths that are copied together or not at all, such as those of one project's workspaces. */
struct warm_group {
	enum warm_kind kind;
	char *project;     /* the folder with the lock file; "." for the top */
	struct strv paths; /* relative to the top, shortest first */
};

struct warm_groups {
	struct warm_group *items;
	size_t len, cap;
};

/* `from` is the checkout's top. `notes` gains a sentence for each group that is there, but does not
 * fit the tree. */
void candidates_find(const struct workspace *space, const char *from, enum warmth warmth,
		     struct warm_groups *groups, struct strv *notes);
void warm_groups_free(struct warm_groups *groups);
