#include "sessions/supervisor/guest.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "sandbox/request.h"

enum {
	GRACE_MS = 5000,
	/* A client that is suspended in mid-message must not hold up the others for good. */
	CLIENT_PATIENCE_SECONDS = 10,
};

void guest_open(struct guest *guest, int socket, const char *const *notes)
{
	const struct timeval patience = { .tv_sec = CLIENT_PATIENCE_SECONDS };

	*guest = (struct guest){ .socket = socket,
				 .job = { .channel = -1, .terminal = -1 },
				 .kill_at = NEVER };
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	wire_send(socket, MESSAGE_HELLO, notes, NULL, 0, NULL);
}

int guest_start(struct guest *guest, struct sandbox *sandbox, const struct wire_message *request,
		struct error *err)
{
	AUTO(job_request) wanted = { 0 };

	if (job_request_parse(request, &wanted, err) < 0 ||
	    job_start(sandbox, &wanted.spec, &guest->job, err) < 0)
		return -1;
	guest->state = GUEST_RUNNING;
	guest->is_run = request->type == MESSAGE_RUN;
	guest->has_terminal = guest->job.terminal >= 0;
	wire_send(guest->socket, MESSAGE_STARTED, NULL, &guest->job.terminal, guest->has_terminal,
		  NULL);
	/* The terminal then hangs up when its only reader, the client, goes. */
	fd_close(&guest->job.terminal);
	return 0;
}

void guest_terminate(struct guest *guest, int signal_number)
{
	if (guest->state != GUEST_RUNNING || guest->kill_at != NEVER)
		return;
	job_signal(&guest->job, signal_number, NULL);
	/* An interactive shell ignores SIGTERM, and passes SIGHUP on to its own jobs. */
	if (guest->has_terminal && signal_number != SIGHUP)
		job_signal(&guest->job, SIGHUP, NULL);
	job_signal(&guest->job, SIGCONT, NULL);
	guest->kill_at = clock_ms() + GRACE_MS;
}

void guest_on_client(struct guest *guest)
{
	AUTO(wire_message) message = { 0 };

	if (wire_receive(guest->socket, &message, NULL) < 0) {
		fd_close(&guest->socket);
		guest_terminate(guest, SIGHUP);
	} else if (message.type == MESSAGE_SIGNAL && guest->state == GUEST_RUNNING) {
		job_signal(&guest->job, wire_number(&message, 0), NULL);
	}
}

static void end_job(struct guest *guest, int status)
{
	job_free(&guest->job);
	guest->state = GUEST_ENDED;
	guest->status = status;
	guest->kill_at = NEVER;
}

void guest_on_job(struct guest *guest)
{
	struct job_event event;

	job_next_event(&guest->job, &event);
	if (event.kind == JOB_EXITED)
		end_job(guest, event.status);
	else if (guest->socket >= 0)
		wire_send(guest->socket, MESSAGE_SUSPENDED, NULL, NULL, 0, NULL);
}

void guest_tick(struct guest *guest)
{
	if (guest->kill_at <= clock_ms())
		end_job(guest, 128 + SIGKILL);
}

void guest_dismiss(struct guest *guest, enum message_type type, const char *const *fields)
{
	if (guest->socket >= 0)
		wire_send(guest->socket, type, fields, NULL, 0, NULL);
	guest_free(guest);
}

void guest_free(struct guest *guest)
{
	job_free(&guest->job);
	fd_close(&guest->socket);
	guest->state = GUEST_GONE;
	guest->kill_at = NEVER;
}
