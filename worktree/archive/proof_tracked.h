/*
 * Proves that restoring would write a tracked file's very bytes. Git's word is not enough: it
 * compares what a filter or a line-end rule makes of a file, by settings that the agent controls.
 * So the raw bytes must be the blob's, or follow from it by one of our own recipes (recipes.h).
 */
#pragma once

#include "worktree/archive/proof.h"

/* Fill in plan->tracked and their recipes, and add the rest to plan->spared_bytes. */
int proof_tracked(const struct proof_request *request, struct drop_plan *plan, struct error *err);
