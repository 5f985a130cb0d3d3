/* Runs the user's `onStatus` command on the host. */
#pragma once

#include "sessions/store/status.h"

/* Does not wait for it. `exit_code` counts for done and failed. Without a command, does nothing. */
int announce_status(const struct session *session, enum status status, int exit_code,
		    struct error *err);
