/* The `setup` commands, which make a new or restored tree ready for work. */
#pragma once

#include "sessions/store/session.h"

/*
 * Run each in the session's sandbox, at the top of its tree, with no input and with its output on
 * standard error. Stops at the first that fails. The caller holds none of the session's locks.
 */
int setup_run(struct store *store, const struct session *session, struct error *err);
/* Any shell command in that way, with its output on `output`. `argument`, unless NULL, is its $1.
 */
int setup_exec(struct store *store, const struct session *session, const char *command,
	       const char *argument, int output, int *status, struct error *err);
/* Run the user's post-checkout hook in the same way, as `git worktree add` would. */
int setup_run_checkout_hook(struct store *store, const struct session *session, struct error *err);
/* After a restore: copy the dependencies again if it had a warm start, run `setup`, and warn as
 * below. */
int setup_again(struct store *store, struct session *session, struct error *err);
/* Say which of the user's hooks, filters and drivers call a program that the session lacks. */
void setup_warn_of_missing_programs(const struct store *store, const struct session *session);
