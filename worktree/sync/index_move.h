/* Moves a host-side index from one commit to another, at the cost of what differs between them. */
#pragma once

#include "worktree/git/git.h"

/*
 * Does what `git read-tree -m -i` would, which reads every tree of both commits. Returns false,
 * with nothing changed, if anything is staged or unusual: git must then do it.
 */
bool index_move_quickly(const struct git *host, const char *git_dir, const struct oid *from,
			const struct oid *to);
