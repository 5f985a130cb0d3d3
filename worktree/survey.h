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
};

/* Fails if any part of the tree cannot be read, or is another mount. */
int survey_tree(const struct view *view, struct survey *survey, struct error *err);
void survey_free(struct survey *survey);
