/* Deletes what a plan names, and nothing else. Whatever it does not foresee stays. */
#pragma once

#include "worktree/archive/proof.h"

/* Only the part of a plan that deleting needs. A missing file is a plan that names nothing. */
int strip_plan_save(const struct drop_plan *plan, int dir_fd, const char *name, struct error *err);
int strip_plan_load(struct drop_plan *plan, int dir_fd, const char *name, struct error *err);

/*
 * `tree` is where the tree is now. An area that has gone is passed over, and so is whatever we have
 * no right to delete. Can be repeated after an interruption.
 */
int strip_session(const struct workspace *space, const char *tree, const struct drop_plan *plan,
		  struct error *err);

/* The umask that a tree was made with, which its .git file shows. */
mode_t strip_umask_of(const char *tree);
