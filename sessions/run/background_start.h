/* For `new --detach --no-wait`: a process that runs the `setup` commands, and then starts the task.
 */
#pragma once

#include "sessions/run/task.h"

/* The hidden command that calls background_start_run. */
#define BACKGROUND_START_COMMAND "__set-up"

/* Returns once the session counts as running. Its agent, if it has one, has been assigned. */
int background_start(const struct store *store, const struct session *session,
		     const struct task *task, struct error *err);
/* Standard input is a socket, on which the task arrives. A failure goes to the session's log. */
int background_start_run(const char *store_root, int64_t id, struct error *err);
