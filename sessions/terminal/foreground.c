#include "sessions/terminal/foreground.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sessions/terminal/message.h"
#include "sessions/terminal/relay.h"

/* A thread that does for the relay what a supervisor would. */
struct minder {
	const struct job *job;
	int relay;
};

static bool pass_signal(const struct minder *minder)
{
	AUTO(wire_message) message = { 0 };

	if (wire_receive(minder->relay, &message, NULL) < 0)
		return false;
	if (message.type == MESSAGE_SIGNAL)
		job_signal(minder->job, wire_number(&message, 0), NULL);
	return true;
}

static bool pass_event(const struct minder *minder)
{
	struct job_event event;

	job_next_event(minder->job, &event);
	if (event.kind == JOB_STOPPED)
		return wire_send(minder->relay, MESSAGE_SUSPENDED, NULL, NULL, 0, NULL) == 0;
	wire_send_number(minder->relay, MESSAGE_DONE, event.status, NULL);
	return false;
}

static void *mind(void *argument)
{
	const struct minder *minder = argument;
	struct pollfd fds[] = { { .fd = minder->relay, .events = POLLIN },
				{ .fd = minder->job->channel, .events = POLLIN } };
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (TEMP_FAILURE_RETRY(poll(fds, ARRAY_LEN(fds), -1)) > 0 &&
	       (fds[0].revents ? pass_signal(minder) : pass_event(minder)))
		continue;
	shutdown(minder->relay, SHUT_RDWR);
	return NULL;
}

int foreground_run(struct sandbox *sandbox, struct job_spec spec, int *status, struct error *err)
{
	AUTO(job) job = JOB_NONE;
	AUTO(wire_message) done = { 0 };
	AUTO(relay) relay = RELAY_CLOSED;
	pthread_t thread;
	int ends[2];

	if (relay_open(&relay, false, &spec, err) < 0 || job_start(sandbox, &spec, &job, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot follow the command");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	struct minder minder = { &job, theirs };
	errno = pthread_create(&thread, NULL, mind, &minder);
	if (errno)
		return err_sys(err, "cannot follow the command");
	int result = relay_run(&relay, ours, fd_steal(&job.terminal), &done, err);
	shutdown(ours, SHUT_RDWR);
	pthread_join(thread, NULL);
	*status = wire_number(&done, 0);
	if (result == 0 && done.type != MESSAGE_DONE)
		return err_set(err, "the command was cut off");
	return result;
}
