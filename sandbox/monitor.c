#include "sandbox/monitor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/proc.h"
#include "sandbox/protocol.h"

/* The process ends with its job, which releases all of this. */
struct monitor {
	int channel;
	int child_events;
	int master, slave; /* -1 without a terminal */
	struct job_spec job;
	pid_t command;
	int most_processes; /* or 0 */
};

static int open_terminal(struct monitor *monitor, struct error *err)
{
	struct termios modes;

	monitor->master = posix_openpt(O_RDWR | O_NOCTTY);
	if (monitor->master < 0 || unlockpt(monitor->master) < 0)
		return err_sys(err, "cannot open a terminal");
	monitor->slave = ioctl(monitor->master, TIOCGPTPEER, O_RDWR | O_NOCTTY);
	if (monitor->slave < 0 || ioctl(monitor->slave, TIOCSCTTY, 0) < 0 ||
	    ioctl(monitor->slave, TIOCSWINSZ, &monitor->job.size) < 0 ||
	    tcgetattr(monitor->slave, &modes) < 0)
		return err_sys(err, "cannot set up a terminal");
	modes.c_iflag |= IUTF8;
	tcsetattr(monitor->slave, TCSANOW, &modes);
	return 0;
}

static int take_job(struct monitor *monitor, const struct job_spec *job, struct error *err)
{
	monitor->job = *job;
	for (int i = 0; i < 3; i++) {
		if (job->stdio[i] >= 0)
			continue;
		if (monitor->slave < 0 && open_terminal(monitor, err) < 0)
			return -1;
		monitor->job.stdio[i] = monitor->slave;
	}
	return 0;
}

static void become_command(const void *argument)
{
	const struct monitor *monitor = argument;
	const struct job_spec *job = &monitor->job;
	struct rlimit processes;

	setpgid(0, 0);
	if (monitor->most_processes > 0 && getrlimit(RLIMIT_NPROC, &processes) == 0) {
		processes.rlim_cur = processes.rlim_max =
			MIN(processes.rlim_max, (rlim_t)monitor->most_processes);
		if (setrlimit(RLIMIT_NPROC, &processes) < 0)
			return;
	}
	if (monitor->slave >= 0)
		tcsetpgrp(monitor->slave, getpid());
	proc_become(&(struct proc_spec){ .argv = job->argv, .env = job->env, .cwd = job->cwd },
		    job->stdio);
}

static int start_command(struct monitor *monitor, struct error *err)
{
	sigset_t child;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	monitor->child_events = signalfd(-1, &child, 0);
	monitor->command = monitor->child_events < 0 ? -1 : proc_spawn(become_command, monitor);
	return monitor->command < 0 ? err_sys(err, "cannot start a process") : 0;
}

static void report_exit(const struct monitor *monitor, int status)
{
	auto_strv fields = { 0 };
	struct rusage used = { 0 };

	getrusage(RUSAGE_CHILDREN, &used);
	strv_format(&fields, "%d", proc_shell_status(status));
	strv_format(&fields, "%lld",
		    (long long)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
			    (used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000);
	wire_send(monitor->channel, SANDBOX_JOB_EXITED, strv_argv(&fields), NULL, 0, NULL);
}

static void report_changes(const struct monitor *monitor)
{
	struct signalfd_siginfo info;
	int status = 0;

	if (read(monitor->child_events, &info, sizeof(info)) < 0)
		return;
	while (waitpid(monitor->command, &status, WNOHANG | WUNTRACED) > 0) {
		if (!WIFSTOPPED(status)) {
			report_exit(monitor, status);
			_exit(0);
		}
		wire_send(monitor->channel, SANDBOX_JOB_STOPPED, NULL, NULL, 0, NULL);
	}
}

static void signal_command(const struct monitor *monitor, int number)
{
	/* The command may have left the group that it was given. */
	if (getpgid(monitor->command) != monitor->command)
		kill(monitor->command, number);
	kill(-monitor->command, number);
}

static void obey(const struct monitor *monitor)
{
	AUTO(wire_message) message = { 0 };

	if (wire_receive(monitor->channel, &message, NULL) < 0) {
		signal_command(monitor, SIGKILL);
		_exit(0);
	}
	if (message.type == SANDBOX_JOB_SIGNAL)
		signal_command(monitor, wire_number(&message, 0));
}

_Noreturn void monitor_run(int channel, int most_processes)
{
	struct monitor monitor = {
		.channel = channel, .master = -1, .slave = -1, .most_processes = most_processes
	};
	struct wire_message message = { 0 };
	struct job_request request = { 0 };
	struct error err = { 0 };

	setsid();
	if (wire_receive(channel, &message, &err) < 0 ||
	    job_request_parse(&message, &request, &err) < 0 ||
	    take_job(&monitor, &request.spec, &err) < 0 || start_command(&monitor, &err) < 0)
		protocol_fail(channel, &err);
	int handle = monitor.master >= 0 ? monitor.master
					 : (int)syscall(SYS_pidfd_open, monitor.command, 0);
	wire_send(channel, SANDBOX_READY, NULL, &handle, handle >= 0, NULL);
	/* A stream must reach its end when the command closes it. */
	wire_message_free(&message);
	fd_close(&handle);
	for (;;) {
		struct pollfd fds[] = { { .fd = monitor.child_events, .events = POLLIN },
					{ .fd = channel, .events = POLLIN } };

		poll(fds, ARRAY_LEN(fds), -1);
		if (fds[0].revents)
			report_changes(&monitor);
		if (fds[1].revents)
			obey(&monitor);
	}
}
