/* The messages between a sandbox and the process that started it. Private to this folder. */
#pragma once

#include "base/buf.h"
#include "base/wire.h"
#include "sandbox/job.h"
#include "sandbox/plan.h"

enum sandbox_message {
	/* On the control socket, and on a job's channel. */
	SANDBOX_READY = 1, /* for a job, carries its terminal's master side, or else its pidfd */
	SANDBOX_FAILED,    /* the reason */
	/* On the control socket: carries a new job's channel. Too small to be interleaved. */
	SANDBOX_OPEN_JOB,
	/* The same, with an address family: the answer on that channel carries a socket. */
	SANDBOX_OPEN_SOCKET,
	/* On a job's channel. */
	SANDBOX_JOB_SPEC,   /* see job_request_send */
	SANDBOX_JOB_SIGNAL, /* its number */
	SANDBOX_JOB_STOPPED,
	SANDBOX_JOB_EXITED, /* the status, and the milliseconds of CPU */
	/* The first and the last on a confined sandbox's control socket. */
	SANDBOX_PLAN,            /* see handover_send */
	SANDBOX_EMPTY,           /* no process is left but pid 1 */
	SANDBOX_LIMIT_PROCESSES, /* on the control socket: a number */
};

/* Send a message that carries one end of a new channel, and return the other. */
int protocol_open_channel(int control, enum sandbox_message type, const char *const *fields,
			  struct error *err);
/* Report `err` to the other side, and end this forked process. */
_Noreturn void protocol_fail(int socket, const struct error *err);
/* Receive SANDBOX_READY, or turn what came instead into an error. */
int protocol_await_ready(int socket, struct wire_message *message, struct error *err);

/* Passes the mount plan to a sandbox that was begun before its plan was known. */
int handover_send(int control, const struct plan *plan, struct error *err);
/* The origins of the steps point into `storage`. */
int handover_receive(int control, struct plan *plan, struct buf *storage, struct error *err);

/* A job's description as a message, on its way to the process that will start it. */

struct job_request {
	struct job_spec spec; /* borrows strings and descriptors from the message */
	struct strv argv;
};

int job_request_send(int socket, uint32_t type, const struct job_spec *spec, struct error *err);
int job_request_parse(const struct wire_message *message, struct job_request *request,
		      struct error *err);
void job_request_free(struct job_request *request);
