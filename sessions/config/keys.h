/*
 * The table of settings, and the types of their values. Outside sessions/config/, only the writers
 * of the manual and the reference use it.
 */
#pragma once

#include "base/json_parse.h"
#include "sessions/config/config.h"

/* One settings file while it is read. */
struct config_file {
	const char *path;
	struct json_document document;
	enum config_layer layer;
};

/* How `config set` turns words into a value. */
enum config_form {
	FORM_TEXT,
	FORM_SWITCH,
	FORM_LIST,
	FORM_OBJECT,
};

struct config_type {
	/* Check `value` and lay it over `field`. An error starts with "line N: ". */
	int (*read)(const struct config_file *file, const char *key, const cJSON *value,
		    void *field, struct error *err);
	void (*release)(void *field); /* optional */
	/* The value as a file would give it. The caller owns it. */
	cJSON *(*show)(const void *field);
	/* Optional: whether `value` can only take rights away. */
	bool (*tightens)(const cJSON *value);
	enum config_form form;
};

struct config_key {
	const char *name; /* with dots */
	const struct config_type *type;
	size_t offset;       /* of its field in struct config */
	const char *initial; /* the default as JSON, or NULL for a zeroed field */
	const char *help;    /* one line, without a full stop */
	bool personal;       /* only the user's own file may set it */
};

/* Ends with an entry that has no name. */
extern const struct config_key config_keys[];
extern const struct config_type config_type_optional_text, config_type_on_or_off;
extern const struct config_type config_type_age, config_type_age_limit, config_type_size_limit;
extern const struct config_type config_type_cache_patterns, config_type_commands;
extern const struct config_type config_type_branch_prefix, config_type_warmth,
	config_type_age_or_never;
extern const struct config_type config_type_agents, config_type_forges, config_type_limit;
/* The first is a switch that restricts when it is on, and the second when it is off. */
extern const struct config_type config_type_guard, config_type_permission;
extern const struct config_type config_type_always_confined, config_type_variables;
extern const struct config_type config_type_granted_paths, config_type_denied_paths;
extern const struct config_type config_type_allowed_domains, config_type_denied_domains;

/* Put the line of `value`, and its key, in front of the cause. Evaluates to -1. */
#define config_fault(file, key, value, err)                                                        \
	err_wrap(err, "line %u: %s", json_line(&(file)->document, value), key)

int config_check_list(const struct config_file *file, const char *key, const cJSON *value,
		      struct error *err);
/* A string that is not empty. Borrowed. */
int config_read_text(const struct config_file *file, const char *key, const cJSON *value,
		     const char **text, struct error *err);
/* Report `name`, the key of `value`, as unknown, with the nearest of `known`. Returns -1. */
int config_unknown_key(const struct config_file *file, const char *name, const cJSON *value,
		       const char *const *known, struct error *err);
/* A key's default as JSON, and its description in sentences. The caller frees. */
char *config_key_default(const struct config_key *key);
char *config_key_meaning(const struct config_key *key);
/* Add the names of all keys and, if asked, of the groups that hold them. */
void config_key_names(bool with_groups, struct strv *names);
