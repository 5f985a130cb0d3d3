/*
 * Moves a plain ref in git's files, under git's lock, which is far quicker than starting git.
 * Only one caller at a time may use these on a git directory, which may be an agent's.
 */
#pragma once

#include "worktree/git/oid.h"

/*
 * As refs_swap, for a ref that has no reflog and is to get none. The caller knows that the object
 * `to` is there, and that no other ref's name clashes. False if it is left for git to move.
 */
bool ref_move_try(const char *git_dir, const char *name, const struct oid *from,
		  const struct oid *to);
/* Delete the lock that a killed move has left, and no other. */
void ref_move_recover(const char *git_dir);
