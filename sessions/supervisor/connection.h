/* One client of a supervisor, and the job that it asked for. */
#pragma once

#include "sandbox/job.h"
#include "sessions/supervisor/syncer.h"
#include "sessions/terminal/console.h"
#include "sessions/terminal/message.h"

enum connection_state {
	CONNECTION_NEW, /* has not said what it wants */
	CONNECTION_RUNNING,
	CONNECTION_ENDED,    /* its job has, and it waits for a sync and then its status */
	CONNECTION_STOPPING, /* waits for the whole session to end */
	CONNECTION_GONE,
};

struct connection {
	enum connection_state state;
	int socket; /* -1 once the client has hung up */
	bool is_run;
	bool has_terminal;
	bool is_suspended;
	bool was_interrupted;    /* somebody has asked the job to end */
	struct console *console; /* borrowed; with one, the job outlives its client */
	struct job job;
	int status;
	int64_t cpu_ms;     /* of its last job */
	int64_t kill_at;    /* when the job's time to end by itself is up, on clock_ms */
	int64_t sync_round; /* that it waits for */
};

/* Takes over the socket, and greets the client. */
void connection_open(struct connection *connection, int socket, const char *const *notes);

int connection_start(struct connection *connection, struct sandbox *sandbox,
		     const struct job_spec *spec, struct error *err);
/* Tell the client that its job runs. This takes over `line`: a terminal, a console or -1. */
void connection_confirm(struct connection *connection, int line);
/* Make the client of `newcomer`, which sent `request`, that of a connection with a console. */
int connection_attach(struct connection *connection, struct connection *newcomer,
		      const struct wire_message *request, struct error *err);
/* For a running job: call these when the socket, or the job's channel, is readable. */
void connection_on_client(struct connection *connection);
void connection_on_job(struct connection *connection);

/* Ask the job to end. connection_tick kills it if it has not after a grace. */
void connection_terminate(struct connection *connection, int signal_number);
void connection_tick(struct connection *connection);

/* Send the last message, and let the connection go. */
void connection_dismiss(struct connection *connection, enum message_type type,
			const char *const *fields);
void connection_free(struct connection *connection);
