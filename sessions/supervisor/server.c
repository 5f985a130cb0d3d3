#include "sessions/supervisor/server.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/trace.h"
#include "sandbox/protocol.h"
#include "sessions/config/limits.h"
#include "sessions/config/settings.h"
#include "sessions/supervisor/gateway_process.h"
#include "sessions/supervisor/idle.h"
#include "sessions/work/sync.h"

enum { NOT_STARTED = 125, DISK_GRACE_MS = 1000, LEAST_CPU_MS = 10 /* that is worth recording */ };

/* Places in the poll set. Each connection then has two: its socket and its job. */
enum slot {
	SLOT_LISTENER,
	SLOT_SIGNALS,
	SLOT_WATCH,
	SLOT_REPORT,
	SLOT_DELIVERY,
	SLOT_CONSOLE,
	SLOT_CONNECTIONS = SLOT_CONSOLE + CONSOLE_POLL_FDS,
};

void server_admit(struct server *server, int socket, const char *const *notes)
{
	connection_open(VEC_PUSH(&server->connections), socket, notes);
}

void server_warn(struct server *server, const char *format, ...)
{
	auto_free char *text = STR_FORMAT_REST(format);
	if (!strv_has(&server->warnings, text))
		trace_problem(text);
	strv_add_unique(&server->warnings, text);
}

/* The agent keeps its work in progress: without the gateway it can only reach less. */
static char *gateway_loss(const struct server *server)
{
	if (!gateway_has_died(server->gateway))
		return NULL;
	return str_format("The session's gateway died, which cut off its network, credentials and "
			  "requests. They return at the next start, after: sessions stop %s",
			  server->session->row.name);
}

static void record_run(struct server *server, enum run_state state, int status)
{
	auto_error err = { 0 };

	if (db_session_set_run(&server->store->db, server->session->row.id, state, status, &err) <
	    0)
		server_warn(server, "cannot record the run: %s", err.message);
}

void server_record_activity(struct server *server)
{
	auto_error err = { 0 };

	if (server->was_active &&
	    db_session_touch(&server->store->db, server->session->row.id, &err) < 0)
		server_warn(server, "cannot record the activity: %s", err.message);
	server->was_active = false;
}

static void begin_stop(struct server *server)
{
	if (!server->stopping)
		record_run(server, RUN_NONE, 0);
	server->stopping = server->delivery.is_stopping = true;
	VEC_EACH(connection, &server->connections)
		connection_terminate(connection, SIGTERM);
}

static int start_run(struct server *server, struct connection *connection,
		     const struct wire_message *request, struct error *err)
{
	const struct session_row *row = &server->session->row;

	if (server->run_lock.store)
		return err_set(err, MESSAGE_RUNNING, row->name, row->name, row->name, row->name);
	if (delivery_is_held(&server->delivery))
		return err_set(
			err, "another command is changing the tree of '%s': try again in a moment",
			row->name);
	if (lock_take(&server->run_lock, server->store, LOCK_RUN, row->id, err) < 0)
		return -1;
	server->has_had_run = true;
	delivery_run_starts(&server->delivery);
	/* Recorded first: whoever sees the command at work must find the session running. */
	record_run(server, RUN_STARTED, 0);
	if (run_start(&server->run, server->session, &server->sandbox, connection, request, err) ==
	    0) {
		delivery_run_started(&server->delivery, server->run.console,
				     server->run.has_prompt);
		return 0;
	}
	record_run(server, RUN_NONE, 0);
	lock_free(&server->run_lock);
	return -1;
}

static int start_exec(struct server *server, struct connection *connection,
		      const struct wire_message *request, struct error *err)
{
	AUTO(job_request) wanted = { 0 };

	if (job_request_parse(request, &wanted, err) < 0 ||
	    connection_start(connection, &server->sandbox, &wanted.spec, err) < 0)
		return -1;
	/* The terminal then hangs up when its only reader, the client, goes. */
	connection_confirm(connection, fd_steal(&connection->job.terminal));
	return 0;
}

static int attach(struct server *server, struct connection *newcomer,
		  const struct wire_message *request, struct error *err)
{
	const char *name = server->session->row.name;

	VEC_EACH(connection, &server->connections)
		if (connection->console)
			return connection_attach(connection, newcomer, request, err);
	if (!server->run.console)
		return err_set(err, MESSAGE_NO_RUN, name, name, name);
	error_set(err, ERROR_FAILURE, "session '%s' runs on another command's pipes", name);
	return err_hint(err, "Follow its output with 'sessions logs -f %s'.", name);
}

static int start_job(struct server *server, struct connection *connection,
		     const struct wire_message *request, struct error *err)
{
	if (server->stopping || server->is_past_disk_limit)
		return err_set(err, "session '%s' is being stopped: try again in a moment",
			       server->session->row.name);
	if (run_is_requested_by(request))
		return start_run(server, connection, request, err);
	if (request->type == MESSAGE_EXEC)
		return start_exec(server, connection, request, err);
	if (request->type == MESSAGE_ATTACH)
		return attach(server, connection, request, err);
	return err_set(err, "an older release runs session '%s': stop it, and try again",
		       server->session->row.name);
}

static void apply_limits(struct server *server, struct connection *connection)
{
	AUTO(config) now = { 0 };
	auto_strv fields = { 0 };
	auto_error err = { 0 };

	strv_add(&fields, "0");
	if (session_settings(server->store, server->session, &now, &err) < 0 ||
	    limiter_apply(&server->limiter, &now.sandbox, &fields, &err) < 0)
		connection_dismiss(connection, MESSAGE_FAILED, ARGV(err.message));
	else
		connection_dismiss(connection, MESSAGE_DONE, strv_argv(&fields));
}

static void watch_disk(struct server *server)
{
	if (server->is_past_disk_limit ||
	    !disk_watch_is_over(&server->limiter.disk, server->session))
		return;
	server->is_past_disk_limit = true;
	server->limiter.disk.look_at = NEVER;
	VEC_EACH(connection, &server->connections) {
		connection_terminate(connection, SIGTERM);
		if (connection->state == CONNECTION_RUNNING)
			connection->kill_at = MIN(connection->kill_at, clock_ms() + DISK_GRACE_MS);
	}
}

static void record_use(struct server *server, struct connection *connection)
{
	/* A short command may have ended between two looks. */
	if (!server->is_past_disk_limit)
		server->limiter.disk.look_at = 0;
	watch_disk(server);
	enum limit_kind hit = server->is_past_disk_limit
				      ? LIMIT_DISK
				      : limiter_find_hit(&server->limiter, connection->status);
	auto_free char *news = hit == LIMIT_KINDS ? NULL : limiter_explain(&server->limiter, hit);

	if (hit == LIMIT_DISK && !connection->status)
		connection->status = 128 + SIGTERM;
	if (news)
		server_warn(server, "%s", news);
	if (news && connection->is_run)
		console_log_note(server->run.console, news);
	if (news || connection->cpu_ms >= LEAST_CPU_MS)
		db_session_add_use(
			&server->store->db, server->session->row.id, connection->cpu_ms,
			news && connection->is_run && connection->status ? limit_name(hit) : NULL,
			NULL);
}

static void take_request(struct server *server, struct connection *connection)
{
	AUTO(wire_message) request = { 0 };
	auto_error err = { 0 };

	if (wire_receive(connection->socket, &request, NULL) < 0) {
		connection_free(connection);
	} else if (request.type == MESSAGE_STOP) {
		connection->state = CONNECTION_STOPPING;
		begin_stop(server);
	} else if (request.type == MESSAGE_APPLY_LIMITS) {
		apply_limits(server, connection);
	} else if (start_job(server, connection, &request, &err) < 0) {
		connection_dismiss(connection, MESSAGE_FAILED, ARGV(err.message));
	}
}

/* Returns whether the run goes on with another job. */
static bool follow_up(struct server *server, struct connection *connection)
{
	bool may_follow =
		server->run.is_headless && !server->stopping && !connection->was_interrupted;
	auto_strv next = { 0 };
	auto_error err = { 0 };

	delivery_run_ended(&server->delivery, connection->status, may_follow ? &next : NULL);
	if (!next.len)
		return false;
	if (run_follow_up(&server->run, &server->sandbox, connection, strv_argv(&next), &err) ==
	    0) {
		delivery_run_started(&server->delivery, server->run.console,
				     server->run.has_prompt);
		return true;
	}
	server_warn(server, "%s", err.message);
	connection->status = NOT_STARTED;
	delivery_run_ended(&server->delivery, connection->status, NULL);
	return false;
}

/* Returns false if the run goes on. */
static bool end_run(struct server *server, struct connection *connection)
{
	/* Where that can be, the client does not wait for the checkpoint to see the last of it. */
	if (!server->run.is_headless)
		run_end_output(&server->run, connection);
	if (follow_up(server, connection))
		return false;
	if (server->run.is_headless)
		run_end_output(&server->run, connection);
	run_free(&server->run);
	return true;
}

static void note_end(struct server *server, struct connection *connection)
{
	record_use(server, connection);
	if (connection->is_run && !end_run(server, connection))
		return;
	if (connection->is_run && !server->stopping)
		record_run(server, RUN_EXITED, connection->status);
	else
		server->was_active = true;
	auto_free char *loss = gateway_loss(server);
	if (loss)
		server_warn(server, "%s", loss);
	connection->sync_round = syncer_request(&server->syncer);
}

static void serve_connection(struct server *server, struct connection *connection,
			     const struct pollfd fds[2])
{
	if (fds[0].revents && connection->state == CONNECTION_NEW)
		take_request(server, connection);
	else if (fds[0].revents && fds[0].fd == connection->socket) /* unless just taken over */
		connection_on_client(connection);
	if (fds[1].revents)
		connection_on_job(connection);
	connection_tick(connection);
	if (connection->state == CONNECTION_ENDED && !connection->sync_round)
		note_end(server, connection);
}

static void answer(struct server *server, struct connection *connection)
{
	auto_strv fields = { 0 };

	strv_format(&fields, "%d", connection->status);
	strv_add_all(&fields, strv_argv(&server->warnings));
	strv_add_all(&fields, strv_argv(&server->delivery.warnings));
	if (server->syncer.problem)
		strv_format(&fields, "cannot sync with the host's repository: %s",
			    server->syncer.problem);
	if (connection->is_run) {
		lock_free(&server->run_lock);
	} else {
		/* After a run, the summary says this. */
		auto_free char *hold = session_sync_hold(server->session);

		if (hold)
			strv_add(&fields, hold);
	}
	connection_dismiss(connection, MESSAGE_DONE, strv_argv(&fields));
}

static void answer_synced(struct server *server)
{
	bool has_answered = false;
	bool is_waiting = false;
	size_t kept = 0;

	VEC_EACH(connection, &server->connections) {
		if (connection->state == CONNECTION_ENDED &&
		    connection->sync_round <= server->syncer.finished) {
			answer(server, connection);
			has_answered = true;
		}
		is_waiting |= connection->state == CONNECTION_ENDED;
		if (connection->state != CONNECTION_GONE)
			server->connections.items[kept++] = *connection;
	}
	server->connections.len = kept;
	if (has_answered && !is_waiting)
		strv_free(&server->warnings);
}

static bool has_work(const struct server *server)
{
	VEC_EACH(connection, &server->connections)
		if (connection->state == CONNECTION_RUNNING ||
		    (connection->state == CONNECTION_NEW && !server->stopping))
			return true;
	return false;
}

static bool is_in_use(const struct server *server)
{
	VEC_EACH(connection, &server->connections)
		if (connection->state == CONNECTION_RUNNING &&
		    (!connection->is_run || connection->socket >= 0))
			return true;
	return false;
}

static int poll_timeout(const struct server *server)
{
	int64_t deadline = syncer_deadline(&server->syncer);
	int64_t now = clock_ms();

	deadline = MIN(deadline, delivery_deadline(&server->delivery));
	deadline = MIN(deadline, idle_deadline(server));
	deadline = MIN(deadline, disk_watch_deadline(&server->limiter.disk));
	if (server->run.console)
		deadline = MIN(deadline, console_deadline(server->run.console));
	VEC_EACH(connection, &server->connections)
		deadline = MIN(deadline, connection->kill_at);
	if (deadline == NEVER)
		return -1;
	return deadline > now ? (int)MIN(deadline - now, INT_MAX) : 0;
}

static void accept_client(struct server *server)
{
	int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
	auto_free char *loss = gateway_loss(server);

	if (socket >= 0)
		server_admit(server, socket, loss ? ARGV(loss) : NULL);
}

static void fill_poll_set(const struct server *server, struct pollfd *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	fds[SLOT_LISTENER].fd = server->listener;
	fds[SLOT_SIGNALS].fd = server->signals;
	fds[SLOT_WATCH].fd = server->syncer.watch.fd;
	fds[SLOT_REPORT].fd = server->syncer.report;
	fds[SLOT_DELIVERY].fd = delivery_fd(&server->delivery);
	if (server->run.console)
		console_wait(server->run.console, &fds[SLOT_CONSOLE]);
	for (size_t i = 0; i < server->connections.len; i++) {
		fds[SLOT_CONNECTIONS + 2 * i].fd = server->connections.items[i].socket;
		fds[SLOT_CONNECTIONS + 2 * i + 1].fd = server->connections.items[i].job.channel;
	}
}

static void serve_once(struct server *server)
{
	size_t connections = server->connections.len;
	size_t count = SLOT_CONNECTIONS + 2 * connections;
	auto_free struct pollfd *fds = mem_alloc(count * sizeof(*fds));
	struct signalfd_siginfo info;

	fill_poll_set(server, fds, count);
	poll(fds, count, poll_timeout(server));

	if (fds[SLOT_SIGNALS].revents && read(server->signals, &info, sizeof(info)) > 0)
		begin_stop(server);
	if (fds[SLOT_WATCH].revents)
		syncer_on_watch(&server->syncer);
	if (fds[SLOT_REPORT].revents)
		syncer_on_report(&server->syncer);
	if (server->run.console)
		console_step(server->run.console, &fds[SLOT_CONSOLE]);
	for (size_t i = 0; i < connections; i++)
		serve_connection(server, &server->connections.items[i],
				 &fds[SLOT_CONNECTIONS + 2 * i]);
	server->delivery.is_in_use = is_in_use(server);
	delivery_tick(&server->delivery, fds[SLOT_DELIVERY].revents != 0);
	watch_disk(server);
	if (idle_tick(server))
		begin_stop(server);
	if (fds[SLOT_LISTENER].revents)
		accept_client(server);
}

void server_run(struct server *server)
{
	delivery_open(&server->delivery, server->store, server->session);
	while (has_work(server)) {
		server_record_activity(server);
		syncer_tick(&server->syncer);
		answer_synced(server);
		serve_once(server);
	}
	strv_add_all(&server->warnings, strv_argv(&server->delivery.warnings));
	delivery_free(&server->delivery);
}

void server_answer_all(struct server *server)
{
	VEC_EACH(connection, &server->connections) {
		if (connection->state == CONNECTION_NEW)
			connection_dismiss(connection, MESSAGE_RETRY, NULL);
		else if (connection->state != CONNECTION_GONE)
			answer(server, connection);
	}
}

void server_free(struct server *server)
{
	VEC_EACH(connection, &server->connections)
		connection_free(connection);
	free(server->connections.items);
	run_free(&server->run);
	strv_free(&server->warnings);
	sandbox_free(&server->sandbox);
	limiter_free(&server->limiter);
	syncer_free(&server->syncer);
	lock_free(&server->run_lock);
	fd_close(&server->listener);
	fd_close(&server->signals);
}
