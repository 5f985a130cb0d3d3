/* Gives a tree's sources the times with which copied build output is neither stale nor trusted
 * wrongly. */
#pragma once

#include <time.h>

#include "worktree/private/workspace.h"

/*
 * A source with the same bytes as the main checkout's takes its time, and any other is made newer
 * than `latest`, the time of the newest output. Call it after the copy: a source that the user
 * edits meanwhile is then newer than its output.
 */
int source_times_set(const struct workspace *space, struct timespec latest, struct error *err);
