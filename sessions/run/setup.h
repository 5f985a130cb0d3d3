/* The `setup` commands, which make a new or restored tree ready for work. */
#pragma once

#include "sessions/store/session.h"

/*
 * Run the user's post-checkout hook and then each command, in the session's sandbox, at the top of
 * its tree, with no input and with their output on standard error. Stops at the first command that
 * fails. Warns of programs that the user's hooks lack inside. The caller holds none of the
 * session's locks.
 */
int setup_run_all(struct store *store, const struct session *session, struct error *err);
/* After a restore: copy the dependencies again if it had a warm start, and do that but for the
 * hook. */
int setup_again(struct store *store, struct session *session, struct error *err);
/* Any shell command in that way, with its output on `output`. `argument`, unless NULL, is its $1.
 */
int setup_exec(struct store *store, const struct session *session, const char *command,
	       const char *argument, int output, int *status, struct error *err);
