/* Runs the user's `onStatus` and `onTurn` commands on the host. */
#pragma once

#include "sessions/store/status.h"

struct announcement {
	bool ends_turn; /* for `onTurn` */
	enum status status;
	int exit_code;        /* of done and failed */
	const char *question; /* may be NULL */
};

/* Does not wait for it. Without a command, does nothing. */
int announce(const struct session *session, const struct announcement *news, struct error *err);
