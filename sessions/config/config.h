/* Settings files, each laid over those before it. sessions/config/settings.h puts them in order. */
#pragma once

#include "base/json.h"
#include "base/strv.h"
#include "pr/forge.h"
#include "sessions/config/sandbox.h"
#include "worktree/warm/warm.h"

/* The organisation's settings. No variable moves them, or any user could evade them. */
#define CONFIG_FLOOR_PATH "/etc/sessions/policy.json"

enum { CONFIG_MAX_BYTES = 256 * 1024 };

/* Who wrote a settings file, which decides the keys that it may set. */
enum config_author {
	AUTHOR_USER,
	AUTHOR_REPO, /* only what tightens the sandbox counts */
	AUTHOR_TRUSTED_REPO,
	AUTHOR_ORGANISATION, /* only `sandbox.*`, and a switch counts only if it tightens */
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

enum { CONFIG_NO_LIMIT = -1 };

/* Ages are in seconds and sizes in bytes. The last four may be CONFIG_NO_LIMIT. */
struct cleanup_settings {
	int64_t min_idle;
	bool landed;
	struct strv caches; /* globs */
	int64_t keep_up_to;
	int64_t purge_after;
	int64_t suggest_above;
	int64_t budget;
};

struct config {
	char *agent;               /* the default for --agent, or NULL */
	cJSON *agents;             /* the user's presets, for agent_preset_find, or NULL */
	char *on_status, *on_turn; /* shell commands for the host, or NULL */
	char *base;                /* the default for --base, or NULL */
	char *branch_prefix;
	char *slurm_folder; /* NULL for one in the store */
	enum warmth warm;
	struct forge_settings forges;
	struct cleanup_settings cleanup;
	struct sandbox_settings sandbox;
	struct strv setup;  /* shell commands */
	struct strv check;  /* likewise */
	int64_t park_after; /* seconds, or CONFIG_NO_LIMIT */
	bool auto_feedback;
	bool spare;
	bool is_of_job; /* see SETTINGS_OF_JOB */
	struct config_sources sources;
	struct strv untrusted; /* the keys of the repository's file that did not count */
};

/* $XDG_CONFIG_HOME/sessions/config.json, or NULL without a home. The caller frees. */
char *config_user_path(void);
/* The defaults and that file, if it is there. `path` may be NULL. */
int config_load_from(struct config *config, const char *path, struct error *err);
/* The defaults and the user's file, if any. A fault in it is an error with its file and line. */
int config_load(struct config *config, struct error *err);
/* Lay the content of a settings file over `config`. `file` is for messages and sources. */
int config_apply_as(struct config *config, enum config_author author, const char *file,
		    const char *bytes, size_t len, struct error *err);
/* A missing file changes nothing. */
int config_apply_file(struct config *config, enum config_author author, const char *path,
		      struct error *err);
/* Where a key, given with dots, got its value; NULL if it has its default. */
const struct config_source *config_source(const struct config *config, const char *key);
void config_free(struct config *config);
