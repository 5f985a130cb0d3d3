/* The socket on which a live session's courier hears of events. No sandbox shows it. */
#pragma once

#include "base/wire.h"
#include "sessions/store/status.h"

/* In the session's folder. */
#define BELL_SOCKET "courier.sock"
/* Names that folder in a session without a sandbox, which has no gateway to go through. */
#define BELL_VARIABLE "SESSIONS_FOLDER"

enum {
	BELL_PATIENCE_MS = 5000
};

/* Add to the end, and change no number. */
enum bell_message {
	BELL_LOOK = 1, /* the queue or the waiting requests have changed */
	BELL_REPORT,   /* a status, and perhaps a conversation */
};

/* Does not wait for the courier. A session that is not live has none, which is no error. */
void bell_ring(const char *folder);
/*
 * Returns once the status holds, so that an agent whose hook has ended cannot be typed to on the
 * strength of an older one. `conversation` may be NULL.
 */
int bell_report(const char *folder, enum status status, const char *conversation,
		struct error *err);
