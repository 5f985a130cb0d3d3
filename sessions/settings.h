/* The settings that hold for one session: every layer, with its own policy flags. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/session.h"

/* Reads files only, and no database, so the gateway may call it. Any faulty rule is an error. */
int session_settings(const struct store *store, const struct session *session,
		     struct config *config, struct error *err);

/* The session's file of policy flags, which `allow` replaces by rename. The caller frees. */
char *session_flags_path(const struct session *session);
