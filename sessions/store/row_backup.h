/*
 * The file `backup` in a session's folder: enough of its row to make that row again. It is written
 * before the row, and outranks it (reconcile.h). It is a list of KEY=VALUE records that end with
 * NUL, since a path may hold any other byte.
 *
 * While the folder holds nobody's work, the file is called `disposable` instead: until the session
 * has been made, and from the start of its purge. Nothing else lets us delete a folder.
 */
#pragma once

#include "db/sessions.h"

#define DISPOSABLE_MARKER "disposable"

/* Make a new session's folder, as a disposable one. */
int row_backup_begin_folder(const char *dir, struct error *err);
/* Write the row backup, durably. A folder that was disposable no longer is. */
int row_backup_save(const char *dir, const struct session_row *row, struct error *err);
/* Make the folder disposable for good, even if it is gone. This takes no room on the disk. */
int row_backup_give_up(const char *dir, struct error *err);
bool row_backup_is_disposable(const char *dir);

/* Start `row` zeroed. It gets no repo_id, and was last active now. */
int row_backup_load(const char *dir, struct session_row *row, struct error *err);
/* Whether the row backup says what row_backup_save would write. */
bool row_backup_is_current(const char *dir, const struct session_row *row);
/* Whether two rows would have the same row backup. */
bool row_backup_is_same(const struct session_row *a, const struct session_row *b);
