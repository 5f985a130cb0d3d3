/* Whether a forge has rebased a session's commits into a pull request's head. */
#pragma once

#include "worktree/sync/history.h"

/*
 * True if each commit of `tip` that the head lacks has a copy of its own there, with the same
 * author, date, message and changed files, and the head has all of their changes. So a commit that
 * was added or amended later, even an empty one, makes it false. So does any failure.
 */
bool rebased_into(const struct repo *repo, const struct workspace *space,
		  const struct remote_head *head, const struct oid *tip);
