/* The user's settings, from $XDG_CONFIG_HOME/sessions/config.json over the defaults. */
#pragma once

#include "base/strv.h"
#include "pr/forge.h"
#include "sessions/config/sandbox.h"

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

enum {
	CONFIG_NO_LIMIT = -1
};

/* Ages are in seconds and sizes in bytes. The last three may be CONFIG_NO_LIMIT. */
struct cleanup_settings {
	int64_t min_idle;
	bool landed;
	struct strv caches; /* globs */
	int64_t purge_after;
	int64_t suggest_above;
	int64_t budget;
};

struct config {
	char *base; /* the default for --base, or NULL */
	struct forge_settings forges;
	struct cleanup_settings cleanup;
	struct sandbox_settings sandbox;
	struct strv setup; /* shell commands */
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
