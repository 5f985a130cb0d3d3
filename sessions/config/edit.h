/* Changes to the text of a settings file that leave its comments and layout as they are. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/*
 * `text` may be empty; UTF-16 becomes UTF-8. Only its syntax is checked here, so that a faulty
 * value can be replaced. `key` has dots, and is found whether the text nests it or not.
 */
int config_edit_set(struct buf *text, const char *key, const cJSON *value, struct error *err);
/* Add those strings of `list` that the key's list lacks. */
int config_edit_extend(struct buf *text, const char *key, const cJSON *list, struct error *err);
