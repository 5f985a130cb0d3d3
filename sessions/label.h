/*
 * The file `label` in a session's folder: enough of its row to make that row again if the database
 * is lost. It is a list of KEY=VALUE records that end with NUL, since a path may hold any other
 * byte.
 */
#pragma once

#include "db/sessions.h"

int label_save(const char *dir, const struct session_row *row, struct error *err);
/* Start `row` zeroed. It gets no repo_id, and was last active now. */
int label_load(const char *dir, struct session_row *row, struct error *err);
/* Whether the label says what label_save would write. */
bool label_is_current(const char *dir, const struct session_row *row);
