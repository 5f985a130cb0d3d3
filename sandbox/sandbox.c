#include "sandbox/sandbox.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/str.h"
#include "base/trace.h"
#include "sandbox/job.h"
#include "sandbox/keeper.h"
#include "sandbox/protocol.h"

#define SETUP_FAILED "cannot set up the sandbox"

static int launch_start(struct proc_launcher *self, const struct proc_spec *spec,
			const int stdio[3], struct proc_child *child, struct error *err)
{
	struct job_spec wanted = { .argv = spec->argv,
				   .env = spec->env,
				   .cwd = spec->cwd,
				   .stdio = { stdio[0], stdio[1], stdio[2] } };
	struct job job;

	if (job_start(CONTAINER_OF(self, struct sandbox, launcher), &wanted, &job, err) < 0)
		return -1;
	*child = (struct proc_child){ .done_fd = job.channel, .pidfd = job.pidfd };
	return 0;
}

static int launch_finish(UNUSED struct proc_launcher *self, struct proc_child *child,
			 bool kill_first, int *status, struct error *err)
{
	AUTO(job)
	job = { .channel = fd_steal(&child->done_fd),
		.terminal = -1,
		.pidfd = fd_steal(&child->pidfd) };
	struct job_event event = { .kind = JOB_EXITED, .status = 128 + SIGKILL };

	/* Freeing the job kills it, with no wait for a monitor that it could have stopped. */
	if (!kill_first)
		job_next_event(&job, &event);
	if (event.kind == JOB_STOPPED)
		return err_set(err, "a confined command was stopped by a signal");
	*status = event.status;
	return 0;
}

static int start_keeper(struct sandbox *sandbox, bool confined, struct error *err)
{
	int ends[2];

	*sandbox = (struct sandbox){ 0 };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	pid_t keeper = keeper_start(theirs, confined);
	if (keeper < 0)
		return err_sys(err, "cannot start a process");
	*sandbox = (struct sandbox){ .launcher = { launch_start, launch_finish },
				     .keeper = keeper,
				     .control = fd_steal(&ours) };
	return 0;
}

static int await_keeper(struct sandbox *sandbox, struct error *err)
{
	AUTO(wire_message) reply = { 0 };

	if (protocol_await_ready(sandbox->control, &reply, err) == 0)
		return 0;
	sandbox_free(sandbox);
	return -1;
}

int sandbox_begin(struct sandbox *sandbox, struct error *err)
{
	return start_keeper(sandbox, true, err) < 0 ? err_wrap(err, SETUP_FAILED) : 0;
}

int sandbox_confine(struct sandbox *sandbox, const struct sandbox_policy *policy, struct error *err)
{
	AUTO(host_facts) facts = { 0 };
	AUTO(plan) plan = { 0 };

	sandbox->home = str_dup(policy->home_source ? policy->home : NULL);
	host_facts_gather(policy, &facts);
	if (plan_build(policy, &facts, &plan, err) == 0 &&
	    handover_send(sandbox->control, &plan, err) == 0)
		return 0;
	/* A keeper that has hung up left its reason to be read. */
	if (err && err->errnum == EPIPE) {
		error_free(err);
		return sandbox_await(sandbox, err);
	}
	sandbox_free(sandbox);
	return err_wrap(err, SETUP_FAILED);
}

int sandbox_await(struct sandbox *sandbox, struct error *err)
{
	return await_keeper(sandbox, err) < 0 ? err_wrap(err, SETUP_FAILED) : 0;
}

int sandbox_start(struct sandbox *sandbox, const struct sandbox_policy *policy, struct error *err)
{
	TRACE_STEP();
	if (sandbox_begin(sandbox, err) < 0 || sandbox_confine(sandbox, policy, err) < 0)
		return -1;
	return sandbox_await(sandbox, err);
}

int sandbox_start_unconfined(struct sandbox *sandbox, struct error *err)
{
	return start_keeper(sandbox, false, err) < 0 ? -1 : await_keeper(sandbox, err);
}

int sandbox_socket(const struct sandbox *sandbox, int family, struct error *err)
{
	auto_free char *number = str_format("%d", family);
	auto_close int channel =
		protocol_open_channel(sandbox->control, SANDBOX_OPEN_SOCKET, ARGV(number), err);
	AUTO(wire_message) reply = { 0 };

	if (channel < 0 || protocol_await_ready(channel, &reply, err) < 0)
		return err_wrap(err, "cannot create a socket in the sandbox");
	return reply.fd_count ? fd_steal(&reply.fds[0])
			      : err_set(err, "the sandbox sent no socket");
}

int sandbox_limit_processes(const struct sandbox *sandbox, int most, struct error *err)
{
	return wire_send_number(sandbox->control, SANDBOX_LIMIT_PROCESSES, most, err);
}

void sandbox_empty(struct sandbox *sandbox)
{
	AUTO(wire_message) last = { 0 };

	if (!sandbox->keeper)
		return;
	shutdown(sandbox->control, SHUT_WR);
	if (wire_receive(sandbox->control, &last, NULL) < 0 || last.type != SANDBOX_EMPTY)
		sandbox_free(sandbox);
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox->keeper)
		return;
	/* Unlike close, this also reaches past the copies that other threads' forks hold. */
	shutdown(sandbox->control, SHUT_RDWR);
	fd_close(&sandbox->control);
	TEMP_FAILURE_RETRY(waitpid(sandbox->keeper, NULL, 0));
	free(sandbox->home);
	*sandbox = (struct sandbox){ 0 };
}
