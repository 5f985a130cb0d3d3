/* Writes the files of a new tree on all cores: from the main checkout, else from the objects. */
#pragma once

#include "worktree/git/git.h"
#include "worktree/git/index.h"
#include "worktree/private/workspace.h"

/*
 * Make each entry that `settled` does not mark, mark it, and give it its stat data. The files are
 * dated two seconds back, or git could not trust that data. `bytes` is what the tree then takes on
 * disk. None of them may be in the open folder `tree` yet; after a failure some may be.
 */
int fill_entries(const struct workspace *space, int tree, const struct git *host,
		 struct index *index, bool *settled, int64_t *bytes, struct error *err);
