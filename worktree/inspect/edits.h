/* Whether the user's own checkout has uncommitted changes, found out beside other work. */
#pragma once

#include "base/parallel.h"
#include "worktree/git/repo.h"

/* Start it zeroed, and do not move it. */
struct edits {
	struct async_task task;
	const struct repo *repo;
	bool found;
};

/* `repo` is the one around the working folder, and must outlive `edits`. */
void edits_look(struct edits *edits, const struct repo *repo);
/* Waits for the answer. False if nobody looked, or git could not tell. */
bool edits_found(struct edits *edits);
void edits_free(struct edits *edits);
