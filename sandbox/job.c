#include "sandbox/job.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/str.h"
#include "sandbox/protocol.h"

enum {
	/* What already runs inside could stop a new monitor before it answers. */
	ANSWER_SECONDS = 60
};

static int limit_waiting(int channel, time_t seconds, struct error *err)
{
	const struct timeval limit = { .tv_sec = seconds };

	if (setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0 ||
	    setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) < 0)
		return err_sys(err, "cannot set a time limit");
	return 0;
}

int job_start(struct sandbox *sandbox, const struct job_spec *spec, struct job *job,
	      struct error *err)
{
	AUTO(wire_message) reply = { 0 };
	auto_close int channel =
		protocol_open_channel(sandbox->control, SANDBOX_OPEN_JOB, NULL, err);
	struct job_spec at_home = *spec;
	auto_strv env = { 0 };

	/* Only the sandbox knows its layout: a client that joins may have other settings. */
	if (sandbox->home) {
		strv_add_all(&env, spec->env);
		strv_set_env(&env, "HOME", sandbox->home);
		at_home.env = strv_argv(&env);
	}
	*job = JOB_NONE;
	if (channel < 0 || limit_waiting(channel, ANSWER_SECONDS, err) < 0 ||
	    job_request_send(channel, SANDBOX_JOB_SPEC, &at_home, err) < 0 ||
	    protocol_await_ready(channel, &reply, err) < 0 || limit_waiting(channel, 0, err) < 0)
		return err_wrap(err, "cannot start %s", str_or(spec->argv[0], "a command"));
	job->channel = fd_steal(&channel);
	bool on_terminal = spec->stdio[0] < 0 || spec->stdio[1] < 0 || spec->stdio[2] < 0;
	if (reply.fd_count)
		*(on_terminal ? &job->terminal : &job->pidfd) = fd_steal(&reply.fds[0]);
	return 0;
}

int job_signal(const struct job *job, int number, struct error *err)
{
	return wire_send_number(job->channel, SANDBOX_JOB_SIGNAL, number, err);
}

void job_next_event(const struct job *job, struct job_event *event)
{
	AUTO(wire_message) message = { 0 };

	*event = (struct job_event){ .kind = JOB_EXITED, .status = 128 + SIGKILL };
	if (wire_receive(job->channel, &message, NULL) < 0)
		return;
	if (message.type == SANDBOX_JOB_STOPPED)
		*event = (struct job_event){ .kind = JOB_STOPPED };
	else if (message.type == SANDBOX_JOB_EXITED && wire_number(&message, 0) >= 0)
		*event = (struct job_event){ JOB_EXITED, wire_number(&message, 0),
					     MAX(wire_number(&message, 1), 0) };
}

void job_free(struct job *job)
{
	/* A forked copy of the descriptor must not keep the job alive. */
	if (job->channel >= 0)
		shutdown(job->channel, SHUT_RDWR);
	fd_close(&job->channel);
	fd_close(&job->terminal);
	fd_close(&job->pidfd);
}
