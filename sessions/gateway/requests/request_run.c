#include "sessions/gateway/requests/request_run.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sandbox/job.h"
#include "sessions/gateway/gateway.h"
#include "sessions/policy/confine.h"
#include "worktree/git/git.h"

/* Places in the poll set. */
enum slot {
	SLOT_CALLER,
	SLOT_JOB,
	SLOT_EXTENSIONS,
};

/* Where the command runs. */
struct place {
	struct sandbox sandbox;
	struct extensions extensions;
	struct strv env;
	int folder;
	char *cwd;
};

static void place_free(struct place *place)
{
	sandbox_free(&place->sandbox);
	extensions_free(&place->extensions);
	strv_free(&place->env);
	fd_close(&place->folder);
	free(place->cwd);
}

static int prepare_host(const struct request *request, struct place *place, struct error *err)
{
	auto_close int root = fs_open_dir(AT_FDCWD, "/", err);

	if (root < 0)
		return -1;
	place->folder = fs_open_beneath(root, request->folder + 1, O_PATH | O_DIRECTORY, err);
	if (place->folder < 0)
		return -1;
	/* By its name, the agent could still turn the folder into a link to any other. */
	place->cwd = str_format("/proc/%d/fd/%d", getpid(), place->folder);
	git_user_env(&place->env);
	return sandbox_start_unconfined(&place->sandbox, err);
}

static int prepare_sandbox(struct gateway *gateway, const struct request *request,
			   const struct clearance *clearance, struct place *place,
			   struct error *err)
{
	place->cwd = str_dup(request->folder);
	confine_env(gateway->session, &clearance->config.sandbox, &place->env);
	if (sandbox_start(&place->sandbox, &clearance->policy, err) < 0)
		return -1;
	return extensions_open(gateway, &place->sandbox, &place->extensions, err);
}

/* Descriptors only ever travel inwards: the caller gets the ends that read. */
static int start_job(int caller, const struct request *request, struct place *place,
		     struct job *job, struct error *err)
{
	auto_close int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	int out[2] = { -1, -1 };
	int errors[2] = { -1, -1 };
	int result = 0;

	if (input < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0)
		result = err_sys(err, "cannot make the command's streams");
	const struct job_spec spec = { .argv = strv_argv(&request->command),
				       .env = strv_argv(&place->env),
				       .cwd = place->cwd,
				       .stdio = { input, out[1], errors[1] } };
	if (result == 0)
		result = job_start(&place->sandbox, &spec, job, err);
	if (result == 0)
		result = wire_send(caller, AGENT_SOCKET_STARTED, NULL,
				   (const int[]){ out[0], errors[0] }, 2, err);
	for (size_t end = 0; end < 2; end++) {
		fd_close(&out[end]);
		fd_close(&errors[end]);
	}
	return result;
}

static int follow_job(const struct agent_socket_call *call, const struct job *job,
		      const struct extensions *extensions, struct error *err)
{
	size_t count = SLOT_EXTENSIONS + extensions->len;
	auto_free struct pollfd *fds = mem_alloc(count * sizeof(*fds));
	struct job_event event = { .kind = JOB_STOPPED };

	fds[SLOT_CALLER].fd = call->connection;
	fds[SLOT_JOB].fd = job->channel;
	for (size_t i = 0; i < extensions->len; i++)
		fds[SLOT_EXTENSIONS + i].fd = extensions->items[i].socket;
	for (size_t i = 0; i < count; i++)
		fds[i].events = POLLIN;
	while (event.kind != JOB_EXITED) {
		if (TEMP_FAILURE_RETRY(poll(fds, count, -1)) < 0)
			return err_sys(err, "cannot wait for the command");
		if (fds[SLOT_CALLER].revents)
			return err_set(err, "the request was withdrawn, and its command killed");
		for (size_t i = 0; i < extensions->len; i++)
			if (fds[SLOT_EXTENSIONS + i].revents)
				gateway_accept(call->gateway, extensions->items[i].listener,
					       extensions->items[i].socket);
		if (fds[SLOT_JOB].revents)
			job_next_event(job, &event);
	}
	return event.status;
}

int request_run_granted(const struct agent_socket_call *call, const struct request *request,
			const struct clearance *clearance, struct error *err)
{
	AUTO(place) place = { .folder = -1 };
	AUTO(job) job = JOB_NONE;

	if ((request->outside
		     ? prepare_host(request, &place, err)
		     : prepare_sandbox(call->gateway, request, clearance, &place, err)) < 0)
		return err_wrap(err, "cannot run the approved command");
	strv_set_env(&place.env, "PWD", request->folder);
	if (start_job(call->connection, request, &place, &job, err) < 0)
		return -1;
	return follow_job(call, &job, &place.extensions, err);
}
