/* One client of a supervisor, and the job that it asked for. */
#pragma once

#include "sandbox/job.h"
#include "sessions/supervisor/syncer.h"
#include "sessions/terminal/console.h"
#include "sessions/terminal/message.h"

enum guest_state {
	GUEST_NEW, /* has not said what it wants */
	GUEST_RUNNING,
	GUEST_ENDED,    /* its job has, and it waits for a sync and then its status */
	GUEST_STOPPING, /* waits for the whole session to end */
	GUEST_GONE,
};

struct guest {
	enum guest_state state;
	int socket; /* -1 once the client has hung up */
	bool is_run;
	bool has_terminal;
	bool is_suspended;
	bool was_interrupted;    /* somebody has asked the job to end */
	struct console *console; /* borrowed; with one, the job outlives its client */
	struct job job;
	int status;
	int64_t kill_at;    /* when the job's time to end by itself is up, on clock_ms */
	int64_t sync_round; /* that it waits for */
};

/* Takes over the socket, and greets the client. */
void guest_open(struct guest *guest, int socket, const char *const *notes);

int guest_start(struct guest *guest, struct sandbox *sandbox, const struct job_spec *spec,
		struct error *err);
/* Tell the client that its job runs. Takes over `line`, its terminal or console, which may be -1.
 */
void guest_confirm(struct guest *guest, int line);
/* Make the client of `newcomer`, which sent `request`, that of a guest with a console. */
int guest_attach(struct guest *guest, struct guest *newcomer, const struct wire_message *request,
		 struct error *err);
/* For a running job: call these when the socket, or the job's channel, is readable. */
void guest_on_client(struct guest *guest);
void guest_on_job(struct guest *guest);

/* Ask the job to end. guest_tick kills it if it has not after a grace. */
void guest_terminate(struct guest *guest, int signal_number);
void guest_tick(struct guest *guest);

/* Send the last message, and let the guest go. */
void guest_dismiss(struct guest *guest, enum message_type type, const char *const *fields);
void guest_free(struct guest *guest);
