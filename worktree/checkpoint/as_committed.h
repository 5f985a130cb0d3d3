/* What git would commit of a captured tree, by the user's own line-end rules and filters. */
#pragma once

#include "worktree/checkpoint/capture.h"

/*
 * The tree that `git add -A` would make in the capture's repository number `place`. A file that was
 * left out is as the index has it.
 */
int as_committed(struct capture *capture, size_t place, struct oid *tree, struct error *err);
