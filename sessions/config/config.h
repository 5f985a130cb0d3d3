/* The user's settings, from $XDG_CONFIG_HOME/sessions/config.json over the defaults. */
#pragma once

#include "pr/forge.h"

enum {
	CONFIG_MAX_BYTES = 256 * 1024
};

/* Where a key was set. */
struct config_source {
	const char *key;
	char *file;
	unsigned line;
};

struct config_sources {
	struct config_source *items; /* in the order in which they were read */
	size_t len, cap;
};

struct cleanup_settings {
	int64_t min_idle; /* seconds */
};

struct config {
	char *base; /* the default for --base, or NULL */
	struct forge_settings forges;
	struct cleanup_settings cleanup;
	struct config_sources sources;
};

/* A missing file gives the defaults. Any fault in it is an error with its file and line. */
int config_load(struct config *config, struct error *err);
/* Lay the content of one settings file over `config`. `file` is for messages and sources. */
int config_apply(struct config *config, const char *file, const char *bytes, size_t len,
		 struct error *err);
/* Where a key, given with dots, got its value; NULL if it has its default. */
const struct config_source *config_source(const struct config *config, const char *key);
void config_free(struct config *config);
