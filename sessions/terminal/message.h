/* What a client and a supervisor say to each other. */
#pragma once

#include "base/wire.h"

/* In the session's folder, which no sandbox shows. */
#define SUPERVISOR_SOCKET "supervisor.sock"

/* An error that client and supervisor both report. It takes the session's name three times. */
#define MESSAGE_NO_RUN                                                                             \
	"session '%s' has no run to attach to\n"                                                   \
	"  To start one: sessions run %s\n"                                                        \
	"  To read the last: sessions logs %s"

/* Another such error. It takes the session's name four times. */
#define MESSAGE_RUNNING                                                                            \
	"session '%s' is already running\n"                                                        \
	"  To see it: sessions attach %s\n"                                                        \
	"  To run something beside it: sessions exec %s -- CMD\n"                                  \
	"  To end it: sessions stop %s"

/* A supervisor may be older than its client: add to the end, and change no number. */
enum message_type {
	/* From the supervisor, first. A hang-up in their place means that it was just ending. */
	MESSAGE_HELLO = 1, /* notes for the user */
	MESSAGE_RETRY,     /* nothing was done: connect again */
	/* From the client, once. */
	MESSAGE_RUN, /* a job, as job_request_send writes it */
	MESSAGE_EXEC,
	MESSAGE_STOP,
	/* From the client, while its job runs. */
	MESSAGE_SIGNAL, /* its number */
	/* From the supervisor. */
	MESSAGE_FAILED,  /* the reason */
	MESSAGE_STARTED, /* carries an exec's terminal, or the line to a run's console */
	MESSAGE_SUSPENDED,
	MESSAGE_DONE, /* the exit status, then any warnings */
	/* From the client, once. */
	MESSAGE_RUN_DETACHED, /* these three as MESSAGE_RUN */
	MESSAGE_RUN_HEADLESS,
	MESSAGE_RUN_HEADLESS_DETACHED,
	MESSAGE_ATTACH, /* rows and columns */
	/* From the client, while it views a console. */
	MESSAGE_RESIZE, /* rows and columns */
	/* From the supervisor. */
	MESSAGE_REST,       /* carries a file: the output that follows what is on the line */
	MESSAGE_TAKEN_OVER, /* by another client; the run goes on */
	/* From the client, once. */
	MESSAGE_APPLY_LIMITS, /* of the settings as they are now; answered as a job is */
};
