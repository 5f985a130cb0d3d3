/* What a session's terminal shows, or last showed. */
#pragma once

#include "sessions/store/session.h"

/*
 * Add its lines, as screen_ask does. For a run on pipes, they are the end of the log. Fails if a
 * supervisor has a terminal and does not answer within `patience_ms`.
 */
int session_screen(const struct store *store, const struct session *session, int patience_ms,
		   struct strv *lines, struct error *err);
