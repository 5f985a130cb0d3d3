/* A new session that takes up an existing pull request. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/lifecycle/start.h"

/*
 * As session_create, at the head of pull request `number`. In the store its base commit is then
 * where that left its target, so that cleanup counts its commits as the session's own. `session`
 * keeps the head as its base, so that a first run is judged by what it changed.
 */
int pull_join(struct store *store, const struct scope *scope, const struct config *config,
	      int64_t number, const struct start_request *request, struct session *session,
	      struct error *err);
