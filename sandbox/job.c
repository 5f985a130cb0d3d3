#include "sandbox/job.h"

#include <signal.h>
#include <sys/socket.h>

#include "base/str.h"
#include "sandbox/protocol.h"

static int send_spec(int channel, const struct job_spec *spec, struct error *err)
{
	auto_strv fields = { 0 };
	char streams[4] = { 0 };
	int fds[3] = { 0 };
	size_t fd_count = 0, argc = 0;

	for (int i = 0; i < 3; i++) {
		streams[i] = spec->stdio[i] < 0 ? STREAM_TERMINAL : STREAM_GIVEN;
		if (spec->stdio[i] >= 0)
			fds[fd_count++] = spec->stdio[i];
	}
	while (spec->argv[argc])
		argc++;
	strv_add(&fields, str_or(spec->cwd, ""));
	strv_add(&fields, streams);
	strv_format(&fields, "%u", spec->size.ws_row);
	strv_format(&fields, "%u", spec->size.ws_col);
	strv_format(&fields, "%zu", argc);
	strv_add_all(&fields, spec->argv);
	strv_add_all(&fields, spec->env);
	return wire_send(channel, SANDBOX_JOB_SPEC, strv_argv(&fields), fds, fd_count, err);
}

static int open_channel(const struct sandbox *sandbox, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	if (wire_send(sandbox->control, SANDBOX_OPEN_JOB, NULL, &theirs, 1, err) < 0)
		return -1;
	return fd_steal(&ours);
}

int job_start(struct sandbox *sandbox, const struct job_spec *spec, struct job *job,
	      struct error *err)
{
	AUTO(wire_message) reply = { 0 };
	auto_close int channel = open_channel(sandbox, err);

	*job = (struct job){ .channel = -1, .terminal = -1 };
	if (channel < 0 || send_spec(channel, spec, err) < 0 ||
	    protocol_await_ready(channel, &reply, err) < 0)
		return err_wrap(err, "cannot start %s", str_or(spec->argv[0], "a command"));
	job->channel = fd_steal(&channel);
	if (reply.fd_count)
		job->terminal = fd_steal(&reply.fds[0]);
	return 0;
}

int job_signal(const struct job *job, int number, struct error *err)
{
	return protocol_send_number(job->channel, SANDBOX_JOB_SIGNAL, number, err);
}

void job_next_event(const struct job *job, struct job_event *event)
{
	AUTO(wire_message) message = { 0 };

	*event = (struct job_event){ .kind = JOB_EXITED, .status = 128 + SIGKILL };
	if (wire_receive(job->channel, &message, NULL) < 0)
		return;
	if (message.type == SANDBOX_JOB_STOPPED)
		*event = (struct job_event){ .kind = JOB_STOPPED };
	else if (message.type == SANDBOX_JOB_EXITED && protocol_number(&message, 0) >= 0)
		event->status = protocol_number(&message, 0);
}

void job_free(struct job *job)
{
	/* A forked copy of the descriptor must not keep the job alive. */
	if (job->channel >= 0)
		shutdown(job->channel, SHUT_RDWR);
	fd_close(&job->channel);
	fd_close(&job->terminal);
}
