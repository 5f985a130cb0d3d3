/* The `setup` commands, which make a new or restored tree ready for work. */
#pragma once

#include "sessions/store/session.h"

/*
 * Run each in the session's sandbox, at the top of its tree, with no input and with its output on
 * standard error. Stops at the first that fails. The caller holds none of the session's locks.
 */
int setup_run(struct store *store, const struct session *session, struct error *err);
