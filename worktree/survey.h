/* One look at everything in a session's tree: what git says, and what git does not mention. */
#pragma once

#include "worktree/status.h"
#include "worktree/view.h"

struct survey {
	struct tree_status status;
	struct strv caches;       /* sorted */
	struct strv repositories; /* the top folders of those inside the tree, sorted */
	char *stray;              /* a file in a submodule's folder that has no repository */
	int64_t lasting_bytes;    /* in files that neither git nor a tool could make again */
	int64_t lasting_shared;   /* the part of that which has a hard link elsewhere */
	int64_t bytes; /* of the whole tree; 0 if unknown, as when a file has several links */
	struct oid head, head_tree; /* from survey_tree_quickly, if the index matches them */
};

/* Fails if any part of the tree cannot be read, or is another mount. */
int survey_tree(const struct view *view, struct survey *survey, struct error *err);
/*
 * The same, but git is not asked about files that the index proves to be as in `head`, the private
 * HEAD. That is enough for a verdict. A deletion needs git's word on every file.
 */
int survey_tree_quickly(const struct view *view, const struct oid *head, struct survey *survey,
			struct error *err);
void survey_free(struct survey *survey);
