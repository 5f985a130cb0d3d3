/*
 * Compares the refs of a git directory with an earlier list of them, from git's files and without
 * making a list of its own. The files are read as data.
 */
#pragma once

#include "worktree/git/refs.h"

/* `earlier` is from refs_format, of sorted refs. Returns whether it has `name`. */
bool refs_text_find(const struct buf *earlier, const char *name, struct oid *oid);

/*
 * Adds, sorted, the name of every ref that has come, gone or moved, and perhaps of others. Nothing
 * below `passed_over`, which may be NULL, is read. False if only git can tell.
 */
bool refs_changed_since(const char *git_dir, const struct buf *earlier,
			const char *const *passed_over, struct strv *names);
/* The same, as bytes that differ whenever one of those refs does. */
bool refs_describe_changes(const char *git_dir, const struct buf *earlier, struct buf *description);

/* How many refs have a file of their own. */
size_t refs_count_loose(const char *git_dir);
