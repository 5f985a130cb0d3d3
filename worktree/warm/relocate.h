/*
 * Installers write the checkout's path into scripts, links and records. This puts the tree's in its
 * place, so that a copy never runs or changes the original, even when it is started on the host.
 */
#pragma once

#include "worktree/warm/candidates.h"
#include "worktree/warm/file_list.h"

/* What `files` lists has been copied into the open `tree`, from `sibling` unless that is NULL. */
int relocate(const struct workspace *space, const struct workspace *sibling, int tree,
	     enum warm_kind kind, const struct file_list *files, struct error *err);
