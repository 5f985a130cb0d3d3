/* The table of settings, and the types of their values. Internal to sessions/config/. */
#pragma once

#include "base/json_parse.h"
#include "sessions/config/config.h"

/* One settings file while it is read. */
struct config_file {
	const char *path;
	struct json_document document;
};

struct config_type {
	/* Check `value` and lay it over `field`. An error starts with "line N: ". */
	int (*read)(const struct config_file *file, const char *key, const cJSON *value,
		    void *field, struct error *err);
	void (*release)(void *field); /* optional */
};

struct config_key {
	const char *name; /* with dots */
	const struct config_type *type;
	size_t offset;       /* of its field in struct config */
	const char *initial; /* the default as JSON, or NULL for a zeroed field */
};

/* Ends with an entry that has no name. */
extern const struct config_key config_keys[];
extern const struct config_type config_type_forges;

/* Put the line of `value`, and its key, in front of the cause. Evaluates to -1. */
#define config_fault(file, key, value, err)                                                        \
	err_wrap(err, "line %u: %s", json_line(&(file)->document, value), key)

/* A string that is not empty. Borrowed. */
int config_read_text(const struct config_file *file, const char *key, const cJSON *value,
		     const char **text, struct error *err);
/* Report `name`, the key of `value`, as unknown, with the nearest of `known`. Returns -1. */
int config_unknown_key(const struct config_file *file, const char *name, const cJSON *value,
		       const char *const *known, struct error *err);
