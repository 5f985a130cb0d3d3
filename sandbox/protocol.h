/* The messages between a sandbox and the process that started it. Private to this folder. */
#pragma once

#include "base/wire.h"

enum sandbox_message {
	/* On the control socket, and on a job's channel. */
	SANDBOX_READY = 1, /* for a job with a terminal, carries the master side */
	SANDBOX_FAILED,    /* the reason */
	/* On the control socket: carries a new job's channel. Small, so threads cannot interleave.
	 */
	SANDBOX_OPEN_JOB,
	/* On a job's channel. */
	SANDBOX_JOB_SPEC,   /* see enum spec_field; carries the streams that are no terminal */
	SANDBOX_JOB_SIGNAL, /* its number */
	SANDBOX_JOB_STOPPED,
	SANDBOX_JOB_EXITED, /* the status */
};

enum spec_field {
	SPEC_CWD,
	SPEC_STREAMS, /* a letter for each of the three */
	SPEC_ROWS,
	SPEC_COLUMNS,
	SPEC_ARGC,
	SPEC_ARGV, /* and the environment after it */
};

enum {
	STREAM_TERMINAL = 't',
	STREAM_GIVEN = 'g',
};

int protocol_send_number(int socket, enum sandbox_message type, int number, struct error *err);
/* A field as a number from 0 to INT_MAX, else -1. */
int protocol_number(const struct wire_message *message, size_t field);

/* Report `err` to the other side, and end this forked process. */
_Noreturn void protocol_fail(int socket, const struct error *err);
/* Receive SANDBOX_READY, or turn what came instead into an error. */
int protocol_await_ready(int socket, struct wire_message *message, struct error *err);
