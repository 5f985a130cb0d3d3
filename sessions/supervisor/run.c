#include "sessions/supervisor/run.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/str.h"
#include "sandbox/protocol.h"
#include "sessions/agents/launch.h"

static bool asks_headless(const struct wire_message *request)
{
	return request->type == MESSAGE_RUN_HEADLESS ||
	       request->type == MESSAGE_RUN_HEADLESS_DETACHED;
}

static bool asks_detached(const struct wire_message *request)
{
	return request->type == MESSAGE_RUN_DETACHED ||
	       request->type == MESSAGE_RUN_HEADLESS_DETACHED;
}

bool run_is_requested_by(const struct wire_message *request)
{
	return request->type == MESSAGE_RUN || asks_headless(request) || asks_detached(request);
}

/* Output that the client does not take goes to a pipe, whose other end is left in *source. */
static int prepare_headless(struct run *run, struct job_spec *spec, int *source, struct error *err)
{
	int ends[2] = { -1, -1 };

	if (spec->stdio[1] < 0 && pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	auto_close int sink = ends[1];
	*source = ends[0];
	run->is_headless = true;
	run->cwd = str_dup(spec->cwd);
	strv_add_all(&run->env, spec->env);
	/* Not /dev/null: the job gets no descriptor of the host's files. */
	run->stdio[0] = pipe2(ends, O_CLOEXEC) < 0 ? -1 : ends[0];
	if (run->stdio[0] >= 0)
		close(ends[1]);
	for (int i = 1; i < 3; i++)
		run->stdio[i] = fcntl(sink >= 0 ? sink : spec->stdio[i], F_DUPFD_CLOEXEC, 3);
	for (int i = 0; i < 3; i++) {
		if (run->stdio[i] < 0)
			return err_sys(err, "cannot create a pipe");
		spec->stdio[i] = run->stdio[i];
	}
	return 0;
}

/* Errors that went to a file must not break their pipe when the client leaves. */
static void inherit_errors(struct console *console, int write_end)
{
	auto_free char *path = str_format("/proc/self/fd/%d", write_end);

	console_inherit(console, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

int run_start(struct run *run, const struct session *session, struct sandbox *sandbox,
	      struct connection *connection, const struct wire_message *request, struct error *err)
{
	AUTO(job_request) wanted = { 0 };
	auto_close int source = -1;

	if (job_request_parse(request, &wanted, err) < 0 ||
	    (asks_headless(request) && prepare_headless(run, &wanted.spec, &source, err) < 0) ||
	    connection_start(connection, sandbox, &wanted.spec, err) < 0) {
		run_free(run);
		return -1;
	}
	connection->is_run = true;
	run->has_prompt = str_in(LAUNCH_PROMPT_VARIABLE "=1", wanted.spec.env);
	run->console = console_new(
		session, fd_steal(connection->has_terminal ? &connection->job.terminal : &source));
	if (connection->has_terminal && wanted.spec.stdio[2] >= 0)
		inherit_errors(run->console, wanted.spec.stdio[2]);
	if (console_can_attach(run->console))
		connection->console = run->console;
	bool is_viewed = connection->console && !asks_detached(request);
	connection_confirm(connection, is_viewed ? console_attach(run->console) : -1);
	if (asks_detached(request))
		fd_close(&connection->socket);
	return 0;
}

int run_follow_up(const struct run *run, struct sandbox *sandbox, struct connection *connection,
		  const char *const *argv, struct error *err)
{
	const struct job_spec spec = { .argv = argv,
				       .env = strv_argv(&run->env),
				       .cwd = run->cwd,
				       .stdio = { run->stdio[0], run->stdio[1], run->stdio[2] } };

	return connection_start(connection, sandbox, &spec, err);
}

void run_end_output(const struct run *run, struct connection *connection)
{
	auto_close int rest = console_finish(run->console);

	if (rest >= 0 && connection->socket >= 0)
		wire_send(connection->socket, MESSAGE_REST, NULL, &rest, 1, NULL);
	connection->console = NULL;
}

void run_free(struct run *run)
{
	console_destroy(run->console);
	free(run->cwd);
	strv_free(&run->env);
	for (int i = 0; run->is_headless && i < 3; i++)
		fd_close(&run->stdio[i]);
	*run = (struct run){ 0 };
}
