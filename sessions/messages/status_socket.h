/* The socket on which a live session's supervisor hears of events. No sandbox shows it. */
#pragma once

#include "base/wire.h"
#include "sessions/store/status.h"

/* In the session's folder. */
#define STATUS_SOCKET_NAME "courier.sock"
/* Names that folder in a session without a sandbox, which has no gateway to go through. */
#define STATUS_SOCKET_VARIABLE "SESSIONS_FOLDER"

enum { STATUS_SOCKET_PATIENCE_MS = 5000 };

/* Add to the end, and change no number. */
enum status_socket_message {
	STATUS_SOCKET_LOOK = 1, /* the queue or the waiting requests have changed */
	STATUS_SOCKET_REPORT,   /* a status, and perhaps a conversation */
	STATUS_SOCKET_HOLD, /* start no turn until this connection closes; sent back if it holds */
};

/* Does not wait for the supervisor. A session that is not live has none, which is no error. */
void status_socket_wake(const char *folder);
/*
 * Returns once the status holds, so that an agent whose hook has ended cannot be typed to on the
 * strength of an older one. `conversation` may be NULL.
 */
int status_socket_report(const char *folder, enum status status, const char *conversation,
			 struct error *err);
/* Returns a connection that keeps the agent between turns, or -1 if it is in one. */
int status_socket_hold(const char *folder, bool *is_in_use);

/* What an agent's hook tells `sessions notify`. None of it is trusted. */

enum { HOOK_MAX_BYTES = 1024 * 1024 };

/* Only running, needs_input and active can be reported. */
int hook_parse_status(const char *word, enum status *status, struct error *err);
/* The conversation that a hook's JSON names, or NULL. The caller frees. */
char *hook_find_conversation(const char *json, size_t len);
