#include "sessions/supervisor/client.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "sandbox/protocol.h"
#include "sessions/config/settings.h"
#include "sessions/policy/confine.h"
#include "sessions/store/locks.h"
#include "sessions/supervisor/supervisor.h"
#include "sessions/terminal/message.h"
#include "sessions/terminal/relay.h"
#include "sessions/terminal/waiting.h"
#include "sessions/work/sync.h"

enum {
	/* Each is lost only to a supervisor that starts or ends at that very moment. */
	MAX_ATTEMPTS = 100,
	STOP_RETRY_MS = 20,
	DEFAULT_ROWS = 24,
	DEFAULT_COLUMNS = 80,
};

/* A supervisor's socket, and the last thing that it said. */
struct call {
	int socket;
	struct wire_message reply;
};

static void call_free(struct call *call)
{
	fd_close(&call->socket);
	wire_message_free(&call->reply);
}

/* Returns whether a supervisor is there and has greeted us. */
static bool call_existing(const struct session *session, struct call *call)
{
	auto_close int folder = fs_open_dir(AT_FDCWD, session->space.dir, NULL);

	call_free(call);
	call->socket = folder < 0 ? -1 : wire_connect(folder, SUPERVISOR_SOCKET, NULL);
	return call->socket >= 0 && wire_receive(call->socket, &call->reply, NULL) == 0;
}

static int receive(struct call *call, struct error *err)
{
	if (wire_receive(call->socket, &call->reply, NULL) < 0)
		return err_set(err, "the session's supervisor ended unexpectedly");
	if (call->reply.type == MESSAGE_FAILED)
		return err_set(err, "%s", str_or(*strv_argv(&call->reply.fields), "unknown cause"));
	return 0;
}

static int call_new(const struct store *store, const struct session *session, struct call *call,
		    struct error *err)
{
	auto_close int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	auto_free char *path = path_join(session->space.dir, SUPERVISOR_LOG);
	auto_close int log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	int ends[2];

	call_free(call);
	if (null < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot start the session's supervisor");
	call->socket = ends[0];
	/* On a full disk it runs without a log, since its command may be what frees room. */
	int started = store_start_daemon(store, session->row.id, SUPERVISOR_COMMAND,
					 (const int[]){ ends[1], null, log < 0 ? null : log }, err);
	close(ends[1]);
	if (started < 0)
		return -1;
	waiting_poll(&(struct pollfd){ .fd = call->socket, .events = POLLIN }, 1, "Starting...");
	return receive(call, err);
}

static int start_job(const struct store *store, const struct session *session,
		     enum message_type type, const struct job_spec *spec, struct call *call,
		     struct error *err)
{
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
		if (!call_existing(session, call) && call_new(store, session, call, err) < 0)
			return -1;
		if (call->reply.type != MESSAGE_HELLO)
			continue;
		VEC_EACH(note, &call->reply.fields)
			store_note(store, "%s", *note);
		/* A supervisor that has hung up left its reason to be read. */
		if (job_request_send(call->socket, type, spec, err) < 0 && err->errnum != EPIPE)
			return -1;
		error_free(err);
		if (receive(call, err) < 0)
			return -1;
		if (call->reply.type == MESSAGE_STARTED)
			return 0;
	}
	return err_set(err, "cannot reach the supervisor of session '%s'", session->row.name);
}

static char *working_folder(const struct workspace *space, enum message_type type)
{
	auto_free char *here = getcwd(NULL, 0);

	if (here && path_within(here, space->tree))
		return STEAL(here);
	return type == MESSAGE_EXEC ? str_dup(space->tree) : workspace_start_folder(space);
}

static void pass_on_warnings(const struct store *store, const struct wire_message *done)
{
	for (size_t i = 1; i < done->fields.len; i++)
		store_note(store, "%s", done->fields.items[i]);
}

static void leave_running(const struct store *store, const struct session *session, const char *how,
			  struct client_result *result)
{
	const char *name = session->row.name;

	*result = (struct client_result){ .is_detached = true };
	store_note(store, "%s Come back with: sessions attach %s", how, name);
}

static int follow_job(const struct store *store, const struct session *session, struct relay *relay,
		      struct call *call, struct client_result *result, struct error *err)
{
	int terminal = call->reply.fd_count ? fd_steal(&call->reply.fds[0]) : -1;

	if (relay_run(relay, call->socket, terminal, &call->reply, err) < 0)
		return -1;
	if (relay->has_detached) {
		leave_running(store, session,
			      call->reply.type == MESSAGE_TAKEN_OVER
				      ? "Another terminal has taken over."
				      : "Detached.",
			      result);
		return 0;
	}
	*result = (struct client_result){ .status = wire_number(&call->reply, 0) };
	if (call->reply.type != MESSAGE_DONE || result->status < 0)
		return err_set(err, "the session's supervisor died, and the command with it; "
				    "its files and commits are kept");
	pass_on_warnings(store, &call->reply);
	return 0;
}

static int build_env(struct store *store, const struct session *session, const char *const *extra,
		     struct strv *env, struct error *err)
{
	AUTO(config) config = { 0 };

	if (session_settings(store, session, &config, err) < 0)
		return -1;
	settings_note_untrusted(store, &config);
	confine_env(session, &config.sandbox, env);
	strv_set_all_env(env, extra);
	return 0;
}

static struct winsize callers_size(void)
{
	struct winsize size;

	for (int fd = 0; fd < 3; fd++)
		if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
			return size;
	return (struct winsize){ .ws_row = DEFAULT_ROWS, .ws_col = DEFAULT_COLUMNS };
}

static int launch(struct store *store, const struct session *session, enum message_type type,
		  const struct client_request *request, struct client_result *result,
		  struct error *err)
{
	const char *const *shell = ARGV(str_or(getenv("SHELL"), "/bin/sh"));
	auto_free char *cwd = working_folder(&session->space, type);
	auto_strv env = { 0 };
	AUTO(call) call = { .socket = -1 };
	AUTO(relay) relay = RELAY_CLOSED;

	if (session_require_ready(session, err) < 0 ||
	    build_env(store, session, request->env, &env, err) < 0)
		return -1;
	strv_set_env(&env, "PWD", cwd);
	/* A live sandbox follows the host's refs only after a moment. */
	if (lock_is_held(store, LOCK_LIVE, session->row.id))
		session_sync(store, session, NULL);

	struct job_spec spec = { .argv = request->argv && *request->argv ? request->argv : shell,
				 .env = strv_argv(&env),
				 .cwd = cwd,
				 .stdio = { -1, -1, -1 },
				 .size = callers_size() };
	if ((!request->detach && relay_open(&relay, request->headless, &spec, err) < 0) ||
	    start_job(store, session, type, &spec, &call, err) < 0)
		return -1;
	if (request->detach) {
		leave_running(store, session, CLIENT_IN_BACKGROUND, result);
		return 0;
	}
	if (request->closes_database)
		db_free(&store->db);
	if (type != MESSAGE_EXEC)
		relay_serve_run(&relay, session);
	int outcome = follow_job(store, session, &relay, &call, result, err);
	trace_program(spec.argv, "in the session, status %d", result->status);
	return outcome;
}

static int exec(struct store *store, const struct session *session,
		const struct client_request *request, int *status, struct error *err)
{
	struct client_result result = { 0 };

	if (launch(store, session, MESSAGE_EXEC, request, &result, err) < 0)
		return -1;
	*status = result.status;
	return 0;
}

int client_exec(struct store *store, const struct session *session, const char *const *argv,
		int *status, struct error *err)
{
	return exec(store, session, &(struct client_request){ .argv = argv }, status, err);
}

int client_exec_last(struct store *store, const struct session *session, const char *const *argv,
		     int *status, struct error *err)
{
	return exec(store, session,
		    &(struct client_request){ .argv = argv, .closes_database = true }, status, err);
}

int client_start(struct store *store, const struct session *session,
		 const struct client_request *request, struct client_result *result,
		 struct error *err)
{
	enum message_type type = request->detach ? MESSAGE_RUN_DETACHED : MESSAGE_RUN;

	if (request->headless)
		type = request->detach ? MESSAGE_RUN_HEADLESS_DETACHED : MESSAGE_RUN_HEADLESS;
	return launch(store, session, type, request, result, err);
}

static int request_attach(const struct session *session, struct call *call, struct error *err)
{
	const char *name = session->row.name;
	struct winsize size = callers_size();
	auto_strv fields = { 0 };

	strv_format(&fields, "%u", size.ws_row);
	strv_format(&fields, "%u", size.ws_col);
	if (call_existing(session, call) &&
	    wire_send(call->socket, MESSAGE_ATTACH, strv_argv(&fields), NULL, 0, NULL) == 0 &&
	    receive(call, err) < 0)
		return -1;
	return call->reply.type == MESSAGE_STARTED ? 0
						   : err_set(err, MESSAGE_NO_RUN, name, name, name);
}

int client_attach(struct store *store, const struct session *session, struct client_result *result,
		  struct error *err)
{
	AUTO(call) call = { .socket = -1 };
	AUTO(relay) relay = RELAY_CLOSED;

	if (session_require_ready(session, err) < 0)
		return -1;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		error_set(err, ERROR_FAILURE, "cannot attach without a terminal");
		return err_hint(err, "Follow the output with 'sessions logs -f %s'.",
				session->row.name);
	}
	if (request_attach(session, &call, err) < 0)
		return -1;
	relay.uses_terminal = true;
	relay_serve_run(&relay, session);
	return follow_job(store, session, &relay, &call, result, err);
}

int client_apply_limits(const struct store *store, const struct session *session, struct error *err)
{
	AUTO(call) call = { .socket = -1 };

	if (!call_existing(session, &call) ||
	    wire_send(call.socket, MESSAGE_APPLY_LIMITS, NULL, NULL, 0, NULL) < 0)
		return 0;
	if (receive(&call, err) < 0)
		return -1;
	pass_on_warnings(store, &call.reply);
	return 0;
}

int client_stop(struct store *store, const struct session *session, bool *was_live,
		struct error *err)
{
	AUTO(call) call = { .socket = -1 };

	*was_live = false;
	/* A supervisor that holds the lock and does not answer is starting or ending. */
	while (lock_is_held(store, LOCK_LIVE, session->row.id) ||
	       lock_is_held(store, LOCK_SETUP, session->row.id)) {
		*was_live = true;
		if (!call_existing(session, &call) ||
		    wire_send(call.socket, MESSAGE_STOP, NULL, NULL, 0, NULL) < 0) {
			clock_sleep_ms(STOP_RETRY_MS);
			continue;
		}
		if (receive(&call, err) < 0)
			return err_wrap(err, "cannot stop session '%s'", session->row.name);
		if (call.reply.type == MESSAGE_DONE) {
			pass_on_warnings(store, &call.reply);
			if (!lock_is_held(store, LOCK_SETUP, session->row.id))
				break;
		}
	}
	return 0;
}
