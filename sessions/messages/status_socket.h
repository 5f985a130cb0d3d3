/* The socket on which a live session's supervisor hears of events. No sandbox shows it. */
#pragma once

#include "base/wire.h"
#include "sessions/messages/report.h"

/* In the session's folder. */
#define STATUS_SOCKET_NAME "courier.sock"
/* Names that folder in a session without a sandbox, which has no gateway to go through. */
#define STATUS_SOCKET_VARIABLE "SESSIONS_FOLDER"

enum { STATUS_SOCKET_PATIENCE_MS = 5000, STATUS_SOCKET_MAX_BYTES = 40 * 1024 };

/* Add to the end, and change no number. */
enum status_socket_message {
	STATUS_SOCKET_LOOK = 1, /* the queue or the waiting requests have changed */
	STATUS_SOCKET_REPORT,   /* what agent_report_encode writes */
	STATUS_SOCKET_HOLD, /* start no turn until this connection closes; sent back if it holds */
	STATUS_SOCKET_SCREEN, /* sent back with the lines */
	STATUS_SOCKET_ANSWER, /* a text; sent back once it is typed */
	STATUS_SOCKET_FAILED, /* in place of those two replies: the reason */
};

/* Does not wait for the supervisor. A session that is not live has none, which is no error. */
void status_socket_wake(const char *folder);
/*
 * Returns once the status holds, so that an agent whose hook has ended cannot be typed to on the
 * strength of an older one.
 */
int status_socket_report(const char *folder, const struct agent_report *report, struct error *err);
/* Returns a connection that keeps the agent between turns, or -1 if it is in one. */
int status_socket_hold(const char *folder, bool *is_in_use);
/* Add the lines on the run's terminal, as screen_ask does. A `patience_ms` of 0 has no limit. */
int status_socket_screen(const char *folder, int patience_ms, struct strv *lines,
			 struct error *err);
/* Have `text` typed there now. */
int status_socket_answer(const char *folder, const char *text, struct error *err);
