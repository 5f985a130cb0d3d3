#include "sessions/supervisor/connection.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/clock.h"

enum {
	GRACE_MS = 5000,
	/* A client that is suspended in mid-message must not hold up the others for good. */
	CLIENT_PATIENCE_SECONDS = 10,
};

void guest_open(struct guest *guest, int socket, const char *const *notes)
{
	const struct timeval patience = { .tv_sec = CLIENT_PATIENCE_SECONDS };

	*guest = (struct guest){ .socket = socket, .job = JOB_NONE, .kill_at = NEVER };
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	wire_send(socket, MESSAGE_HELLO, notes, NULL, 0, NULL);
}

int guest_start(struct guest *guest, struct sandbox *sandbox, const struct job_spec *spec,
		struct error *err)
{
	if (job_start(sandbox, spec, &guest->job, err) < 0)
		return -1;
	guest->state = GUEST_RUNNING;
	guest->has_terminal = guest->job.terminal >= 0;
	return 0;
}

void guest_confirm(struct guest *guest, int line)
{
	wire_send(guest->socket, MESSAGE_STARTED, NULL, &line, line >= 0, NULL);
	fd_close(&line);
}

static void resize(struct guest *guest, const struct wire_message *message)
{
	int rows = wire_number(message, 0);
	int columns = wire_number(message, 1);

	if (guest->console && rows > 0 && columns > 0)
		console_resize(guest->console,
			       (struct winsize){ .ws_row = (unsigned short)rows,
						 .ws_col = (unsigned short)columns });
}

static void pass_signal(struct guest *guest, int number)
{
	if (number == SIGCONT)
		guest->is_suspended = false;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
		guest->was_interrupted = true;
	job_signal(&guest->job, number, NULL);
}

int guest_attach(struct guest *guest, struct guest *newcomer, const struct wire_message *request,
		 struct error *err)
{
	int line = console_attach(guest->console);

	if (line < 0)
		return err_sys(err, "cannot create a socket");
	if (guest->socket >= 0)
		wire_send(guest->socket, MESSAGE_TAKEN_OVER, NULL, NULL, 0, NULL);
	fd_close(&guest->socket);
	guest->socket = fd_steal(&newcomer->socket);
	guest_free(newcomer);
	guest_confirm(guest, line);
	resize(guest, request);
	console_redraw(guest->console);
	if (guest->is_suspended)
		pass_signal(guest, SIGCONT);
	return 0;
}

void guest_terminate(struct guest *guest, int signal_number)
{
	if (guest->state != GUEST_RUNNING || guest->kill_at != NEVER)
		return;
	guest->was_interrupted = true;
	job_signal(&guest->job, signal_number, NULL);
	/* An interactive shell ignores SIGTERM, and passes SIGHUP on to its own jobs. */
	if (guest->has_terminal && signal_number != SIGHUP)
		job_signal(&guest->job, SIGHUP, NULL);
	job_signal(&guest->job, SIGCONT, NULL);
	guest->kill_at = clock_ms() + GRACE_MS;
}

static void lose_client(struct guest *guest)
{
	fd_close(&guest->socket);
	if (!guest->console) {
		guest_terminate(guest, SIGHUP);
		return;
	}
	/* The shell that could have said `fg` may be gone too. */
	if (guest->is_suspended)
		pass_signal(guest, SIGCONT);
}

void guest_on_client(struct guest *guest)
{
	AUTO(wire_message) message = { 0 };

	if (wire_receive(guest->socket, &message, NULL) < 0)
		lose_client(guest);
	else if (message.type == MESSAGE_SIGNAL && guest->state == GUEST_RUNNING)
		pass_signal(guest, wire_number(&message, 0));
	else if (message.type == MESSAGE_RESIZE)
		resize(guest, &message);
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
	guest->is_suspended = event.kind == JOB_STOPPED;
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
