/* Settings one key at a time, as `sessions config` reads and writes them. Keys have dots. */
#pragma once

#include "base/json.h"
#include "sessions/config/config.h"

/* The keys that are `name` or lie below it; all of them for NULL. None is a usage error. */
int config_select(const char *name, struct strv *keys, struct error *err);
/* The value of one of those keys, as a file would give it. The caller owns it. */
cJSON *config_value(const struct config *config, const char *key);
/* Each file and line that has a part in that value. Empty for a default. */
void config_value_places(const struct config *config, const char *key, struct strv *places);

/* The value that words on a command line stand for, checked. Every failure is a usage error. */
int config_value_from_words(const char *key, const char *const *words, cJSON **value,
			    struct error *err);
/* The error gives only the cause. */
int config_value_check(const char *key, const cJSON *value, struct error *err);
