/* Signing in once for all sessions. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/presets/preset.h"
#include "sessions/store/store.h"

/*
 * Run the agent's own login on this process's streams, in a sandbox with an empty home, and store
 * the login if *status is 0. `config` gains the agent's domains, and loses what a login needs not.
 */
int login_run(const struct store *store, const struct agent_preset *preset, struct config *config,
	      int *status, struct error *err);
