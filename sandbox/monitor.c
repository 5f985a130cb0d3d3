#include "sandbox/monitor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/proc.h"
#include "base/str.h"
#include "sandbox/protocol.h"

/* The process ends with its job, which releases all of this. */
struct monitor {
	int channel;
	int child_events;
	int master, slave; /* -1 without a terminal */
	int stdio[3];
	struct strv argv;
	struct proc_spec spec;
	pid_t command;
};

static int open_terminal(struct monitor *monitor, const struct wire_message *request,
			 struct error *err)
{
	struct winsize size = { .ws_row = (unsigned short)protocol_number(request, SPEC_ROWS),
				.ws_col = (unsigned short)protocol_number(request, SPEC_COLUMNS) };
	struct termios modes;

	monitor->master = posix_openpt(O_RDWR | O_NOCTTY);
	if (monitor->master < 0 || unlockpt(monitor->master) < 0)
		return err_sys(err, "cannot open a terminal");
	monitor->slave = ioctl(monitor->master, TIOCGPTPEER, O_RDWR | O_NOCTTY);
	if (monitor->slave < 0 || ioctl(monitor->slave, TIOCSCTTY, 0) < 0 ||
	    ioctl(monitor->slave, TIOCSWINSZ, &size) < 0 || tcgetattr(monitor->slave, &modes) < 0)
		return err_sys(err, "cannot set up a terminal");
	modes.c_iflag |= IUTF8;
	tcsetattr(monitor->slave, TCSANOW, &modes);
	return 0;
}

static int take_streams(struct monitor *monitor, const struct wire_message *request,
			struct error *err)
{
	const char *streams = request->fields.items[SPEC_STREAMS];
	size_t taken = 0;

	if (strchr(streams, STREAM_TERMINAL) && open_terminal(monitor, request, err) < 0)
		return -1;
	for (int i = 0; i < 3; i++) {
		if (streams[i] == STREAM_TERMINAL)
			monitor->stdio[i] = monitor->slave;
		else if (taken < request->fd_count)
			monitor->stdio[i] = request->fds[taken++];
		else
			return err_set(err, "the command's streams did not arrive");
	}
	return 0;
}

/* The spec borrows from `request`. */
static int take_request(struct monitor *monitor, const struct wire_message *request,
			struct error *err)
{
	const char *const *fields = strv_argv(&request->fields);
	int argc = protocol_number(request, SPEC_ARGC);

	if (request->type != SANDBOX_JOB_SPEC || argc < 1 ||
	    request->fields.len < SPEC_ARGV + (size_t)argc || strlen(fields[SPEC_STREAMS]) != 3)
		return err_set(err, "there is no command to run");
	for (int i = 0; i < argc; i++)
		strv_add(&monitor->argv, fields[SPEC_ARGV + i]);
	monitor->spec = (struct proc_spec){ .argv = strv_argv(&monitor->argv),
					    .env = fields + SPEC_ARGV + argc,
					    .cwd = str_or(fields[SPEC_CWD], NULL) };
	return take_streams(monitor, request, err);
}

static int start_command(struct monitor *monitor, struct error *err)
{
	sigset_t child;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	monitor->child_events = signalfd(-1, &child, 0);
	monitor->command = monitor->child_events < 0 ? -1 : fork();
	if (monitor->command < 0)
		return err_sys(err, "cannot start a process");
	/* Both sides make the group, since either may come first. */
	setpgid(monitor->command, 0);
	if (monitor->command > 0)
		return 0;
	if (monitor->slave >= 0)
		tcsetpgrp(monitor->slave, getpid());
	proc_become(&monitor->spec, monitor->stdio);
}

static void report_changes(const struct monitor *monitor)
{
	struct signalfd_siginfo info;
	int status = 0;

	if (read(monitor->child_events, &info, sizeof(info)) < 0)
		return;
	while (waitpid(monitor->command, &status, WNOHANG | WUNTRACED) > 0) {
		if (!WIFSTOPPED(status)) {
			protocol_send_number(monitor->channel, SANDBOX_JOB_EXITED,
					     proc_shell_status(status), NULL);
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
		signal_command(monitor, protocol_number(&message, 0));
}

_Noreturn void monitor_run(int channel)
{
	struct monitor monitor = { .channel = channel, .master = -1, .slave = -1 };
	struct wire_message request = { 0 };
	struct error err = { 0 };

	setsid();
	if (wire_receive(channel, &request, &err) < 0 ||
	    take_request(&monitor, &request, &err) < 0 || start_command(&monitor, &err) < 0)
		protocol_fail(channel, &err);
	wire_send(channel, SANDBOX_READY, NULL, &monitor.master, monitor.master >= 0, NULL);
	/* A stream must reach its end when the command closes it. */
	wire_message_free(&request);
	fd_close(&monitor.master);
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
