/* Recorded cleanup runs, in words and in JSON. */
#pragma once

#include "cmd/ui/output.h"
#include "sessions/cleanup/journal.h"

/* An indented line for each session that went or needs a person. */
void history_print_entries(const struct cleanup_run *run);
/* Add the whole run as members of an object. */
void history_add_json(cJSON *object, const struct cleanup_run *run, bool upper_bound);

/* Every run on record: as text with the newest last, or as an array with the newest first. */
int history_print(struct store *store, bool json, struct error *err);
