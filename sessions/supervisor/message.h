/* What a client and a supervisor say to each other. Private to this folder. */
#pragma once

#include "base/wire_number.h"

/* In the session's folder, which no sandbox shows. */
#define SUPERVISOR_SOCKET "supervisor.sock"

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
	MESSAGE_STARTED, /* carries the job's terminal, if it has one */
	MESSAGE_SUSPENDED,
	MESSAGE_DONE, /* the exit status, then any warnings */
};
