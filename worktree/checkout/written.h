/*
 * The file `written` in a session's folder: which files we wrote from their blobs, with the status
 * that each had then. It has the format of git's index, and no agent can reach it. While a file's
 * status is still that one, removal need not read it.
 */
#pragma once

#include "worktree/git/index.h"
#include "worktree/private/workspace.h"

#define WRITTEN "written"

/* `file` is from record_format. Entries that we did not write must have no stat data. */
int written_save(const struct workspace *space, const struct buf *file, struct error *err);
/* Without a record that can be read, `written` stays empty. */
void written_load(const struct workspace *space, struct index *written);

/* Write again each file that nobody has touched since, and that a power cut has damaged. */
int written_mend(const struct workspace *space, size_t *mended, struct error *err);
