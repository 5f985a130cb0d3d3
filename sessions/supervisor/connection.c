#include "sessions/supervisor/connection.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/clock.h"

enum {
	GRACE_MS = 5000,
	/* A client that is suspended in mid-message must not hold up the others for good. */
	CLIENT_PATIENCE_SECONDS = 10,
};

void connection_open(struct connection *connection, int socket, const char *const *notes)
{
	const struct timeval patience = { .tv_sec = CLIENT_PATIENCE_SECONDS };

	*connection = (struct connection){ .socket = socket, .job = JOB_NONE, .kill_at = NEVER };
	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	wire_send(socket, MESSAGE_HELLO, notes, NULL, 0, NULL);
}

int connection_start(struct connection *connection, struct sandbox *sandbox,
		     const struct job_spec *spec, struct error *err)
{
	if (job_start(sandbox, spec, &connection->job, err) < 0)
		return -1;
	connection->state = CONNECTION_RUNNING;
	connection->has_terminal = connection->job.terminal >= 0;
	return 0;
}

void connection_confirm(struct connection *connection, int line)
{
	wire_send(connection->socket, MESSAGE_STARTED, NULL, &line, line >= 0, NULL);
	fd_close(&line);
}

static void resize(struct connection *connection, const struct wire_message *message)
{
	int rows = wire_number(message, 0);
	int columns = wire_number(message, 1);

	if (connection->console && rows > 0 && columns > 0)
		console_resize(connection->console,
			       (struct winsize){ .ws_row = (unsigned short)rows,
						 .ws_col = (unsigned short)columns });
}

static void pass_signal(struct connection *connection, int number)
{
	if (number == SIGCONT)
		connection->is_suspended = false;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
		connection->was_interrupted = true;
	job_signal(&connection->job, number, NULL);
}

int connection_attach(struct connection *connection, struct connection *newcomer,
		      const struct wire_message *request, struct error *err)
{
	int line = console_attach(connection->console);

	if (line < 0)
		return err_sys(err, "cannot create a socket");
	if (connection->socket >= 0)
		wire_send(connection->socket, MESSAGE_TAKEN_OVER, NULL, NULL, 0, NULL);
	fd_close(&connection->socket);
	connection->socket = fd_steal(&newcomer->socket);
	connection_free(newcomer);
	connection_confirm(connection, line);
	resize(connection, request);
	console_redraw(connection->console);
	if (connection->is_suspended)
		pass_signal(connection, SIGCONT);
	return 0;
}

void connection_terminate(struct connection *connection, int signal_number)
{
	if (connection->state != CONNECTION_RUNNING || connection->kill_at != NEVER)
		return;
	connection->was_interrupted = true;
	job_signal(&connection->job, signal_number, NULL);
	/* An interactive shell ignores SIGTERM, and passes SIGHUP on to its own jobs. */
	if (connection->has_terminal && signal_number != SIGHUP)
		job_signal(&connection->job, SIGHUP, NULL);
	job_signal(&connection->job, SIGCONT, NULL);
	connection->kill_at = clock_ms() + GRACE_MS;
}

static void lose_client(struct connection *connection)
{
	fd_close(&connection->socket);
	if (!connection->console) {
		connection_terminate(connection, SIGHUP);
		return;
	}
	/* The shell that could have said `fg` may be gone too. */
	if (connection->is_suspended)
		pass_signal(connection, SIGCONT);
}

void connection_on_client(struct connection *connection)
{
	AUTO(wire_message) message = { 0 };

	if (wire_receive(connection->socket, &message, NULL) < 0)
		lose_client(connection);
	else if (message.type == MESSAGE_SIGNAL && connection->state == CONNECTION_RUNNING)
		pass_signal(connection, wire_number(&message, 0));
	else if (message.type == MESSAGE_RESIZE)
		resize(connection, &message);
}

static void end_job(struct connection *connection, int status)
{
	job_free(&connection->job);
	connection->state = CONNECTION_ENDED;
	connection->status = status;
	connection->kill_at = NEVER;
}

void connection_on_job(struct connection *connection)
{
	struct job_event event;

	job_next_event(&connection->job, &event);
	connection->cpu_ms = event.cpu_ms;
	connection->is_suspended = event.kind == JOB_STOPPED;
	if (event.kind == JOB_EXITED)
		end_job(connection, event.status);
	else if (connection->socket >= 0)
		wire_send(connection->socket, MESSAGE_SUSPENDED, NULL, NULL, 0, NULL);
}

void connection_tick(struct connection *connection)
{
	if (connection->kill_at <= clock_ms())
		end_job(connection, 128 + SIGKILL);
}

void connection_dismiss(struct connection *connection, enum message_type type,
			const char *const *fields)
{
	if (connection->socket >= 0)
		wire_send(connection->socket, type, fields, NULL, 0, NULL);
	connection_free(connection);
}

void connection_free(struct connection *connection)
{
	job_free(&connection->job);
	fd_close(&connection->socket);
	connection->state = CONNECTION_GONE;
	connection->kill_at = NEVER;
}
