/*
 * What an agent finds in its sandbox: a way to its model, and the user's instructions. None of this
 * is for a session without a sandbox, where the agent has the user's own home and variables.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"
#include "sessions/presets/preset.h"
#include "sessions/store/session.h"

/* Writes in a session's home. That is the agent's, so no link in it is followed. */

enum {
	HOME_MAX_FILES = 10000,
	HOME_MAX_MIB = 100,
	HOME_MAX_DEPTH = 16,
};

/* Open the folder that holds `path`, making what is missing of it. */
int home_open_parent(int home, const char *path, struct error *err);

/* What a copy has used of its limits. The caller starts it zeroed. */
struct home_copy {
	size_t files;
	int64_t bytes;
	bool cut_short; /* by one of the limits */
};

/*
 * Copy a file or folder of the user's, if it exists, replacing nothing. The user's own links are
 * followed, since they would lead nowhere inside. Repositories and files of secrets are left out.
 */
int home_copy(struct home_copy *copy, const char *from, int home, const char *path,
	      struct error *err);

/* A preset's `files` below this are also laid into the home, as answers to first questions. */
#define AGENT_HOME_DEFAULTS "/etc/sessions-agent/home/"

/* Fails, with the remedy, if the agent has neither an API key nor a stored login. */
int agent_home_check(const struct store *store, const struct agent_preset *preset,
		     struct error *err);

/* Call this before each launch. Only the first copies the user's files, so later edits last.
 * Each brings back the preset's defaults that are missing, and renews a login that is copied. */
int agent_home_prepare(const struct store *store, const struct session *session,
		       const struct agent_preset *preset, struct error *err);

/*
 * The broker's URL, for ${api}; NULL if the host has no key, and then api.args and api.env do not
 * apply. confine_env sets api.keyEnv and api.urlEnv.
 */
const char *agent_home_api(const struct agent_preset *preset);
