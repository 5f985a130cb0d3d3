#include "sessions/supervisor/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sessions/supervisor/message.h"

enum {
	/* No signal says that a running process has been brought to the foreground. */
	FOREGROUND_CHECK_MS = 200,
	/* How long a reader that has stalled may hold up a command that was told to end. */
	STALL_MS = 2000,
	SUSPEND_STEPS = 64,
};

static const int forwarded_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
					 SIGUSR1, SIGUSR2, SIGTSTP, SIGWINCH };

/* The state of one relay_run. */
struct pump {
	struct relay *relay;
	int supervisor; /* -1 once it has had its last word */
	int signals;
	int last_signal; /* that was passed on */
	struct wire_message *done;
};

static int duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 3);
}

static int open_pipe(struct relay *relay, int number)
{
	bool inward = number == STDIN_FILENO;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	int ours = ends[inward];
	int users = duplicate(number);
	relay->job_ends[number] = ends[!inward];
	relay->streams[number].from = inward ? users : ours;
	relay->streams[number].to = inward ? ours : users;
	return users < 0 ? -1 : fcntl(ours, F_SETFL, O_NONBLOCK);
}

static bool same_file(int a, int b)
{
	struct stat first;
	struct stat second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

int relay_open(struct relay *relay, struct job_spec *spec, struct error *err)
{
	/* Through one channel, output and errors keep their order. */
	bool merged = same_file(STDOUT_FILENO, STDERR_FILENO);

	*relay = (struct relay){ .streams = { STREAM_CLOSED, STREAM_CLOSED, STREAM_CLOSED },
				 .job_ends = { -1, -1, -1 },
				 .uses_terminal = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO),
				 .terminal = -1 };
	if (relay->uses_terminal)
		ioctl(STDIN_FILENO, TIOCGWINSZ, &spec->size);
	else if (open_pipe(relay, STDIN_FILENO) < 0 || open_pipe(relay, STDOUT_FILENO) < 0)
		return err_sys(err, "cannot create a pipe");
	if (!merged && open_pipe(relay, STDERR_FILENO) < 0)
		return err_sys(err, "cannot create a pipe");
	spec->stdio[0] = relay->job_ends[0];
	spec->stdio[1] = relay->job_ends[1];
	spec->stdio[2] = relay->job_ends[merged ? 1 : 2];
	return 0;
}

static int connect_terminal(struct relay *relay, struct error *err)
{
	struct stream *in = &relay->streams[0];
	struct stream *out = &relay->streams[1];

	*in = (struct stream){ .from = duplicate(STDIN_FILENO), .to = duplicate(relay->terminal) };
	*out = (struct stream){ .from = duplicate(relay->terminal),
				.to = duplicate(STDOUT_FILENO) };
	if (in->from < 0 || in->to < 0 || out->from < 0 || out->to < 0 ||
	    fcntl(relay->terminal, F_SETFL, O_NONBLOCK) < 0)
		return err_sys(err, "cannot connect to the command's terminal");
	return 0;
}

/* Touching the terminal from the background would stop us. */
static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void copy_size(const struct relay *relay)
{
	struct winsize size;

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(relay->terminal, TIOCSWINSZ, &size);
}

static void enter_raw_mode(struct relay *relay)
{
	if (!relay->uses_terminal || relay->is_raw || tcgetattr(STDIN_FILENO, &relay->modes) < 0)
		return;
	struct termios raw = relay->modes;
	cfmakeraw(&raw);
	relay->is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
	copy_size(relay);
}

static void leave_raw_mode(struct relay *relay)
{
	if (relay->is_raw && !in_background())
		tcsetattr(STDIN_FILENO, TCSADRAIN, &relay->modes);
	relay->is_raw = false;
}

/* Stop as the job did, so that the user's shell takes over, and resume the job when we resume. */
static void suspend(struct pump *pump)
{
	struct relay *relay = pump->relay;
	sigset_t stop;
	sigset_t before;

	/* A full-screen program has just written what puts the screen back. */
	for (int i = 0; i < SUSPEND_STEPS && stream_has_data(&relay->streams[1]); i++)
		stream_step(&relay->streams[1]);
	leave_raw_mode(relay);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, &before);
	/* A raw terminal did not signal our group, which may hold a script that waits for us. */
	kill(pump->last_signal == SIGTSTP ? getpid() : 0, SIGTSTP);
	sigprocmask(SIG_SETMASK, &before, NULL);
	pump->last_signal = 0;
	wire_send_number(pump->supervisor, MESSAGE_SIGNAL, SIGCONT, NULL);
}

static void take_message(struct pump *pump)
{
	struct relay *relay = pump->relay;

	if (wire_receive(pump->supervisor, pump->done, NULL) == 0 &&
	    pump->done->type == MESSAGE_SUSPENDED) {
		if (relay->uses_terminal || pump->last_signal == SIGTSTP)
			suspend(pump);
		return;
	}
	pump->supervisor = -1;
	stream_free(&relay->streams[0]);
	stream_finish(&relay->streams[1]);
	stream_finish(&relay->streams[2]);
}

static void take_signal(struct pump *pump)
{
	struct signalfd_siginfo info;

	if (read(pump->signals, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGWINCH) {
		copy_size(pump->relay);
		return;
	}
	pump->last_signal = (int)info.ssi_signo;
	if (pump->supervisor >= 0)
		wire_send_number(pump->supervisor, MESSAGE_SIGNAL, pump->last_signal, NULL);
}

/* Returns whether there is more to do. */
static bool pump_once(struct pump *pump)
{
	struct stream *streams = pump->relay->streams;
	bool background = in_background();
	bool ended = pump->supervisor < 0;
	struct pollfd fds[] = {
		stream_wait(&streams[0]),
		stream_wait(&streams[1]),
		stream_wait(&streams[2]),
		{ .fd = pump->signals, .events = POLLIN },
		{ .fd = pump->supervisor, .events = POLLIN },
	};
	int timeout = background ? FOREGROUND_CHECK_MS : -1;

	if (background)
		fds[0].fd = -1;
	else
		enter_raw_mode(pump->relay);
	if (ended)
		timeout = pump->last_signal ? STALL_MS : -1;
	if (poll(fds, ARRAY_LEN(fds), timeout) == 0 && ended)
		return false;
	for (int i = 0; i < 3; i++)
		if (fds[i].revents)
			stream_step(&streams[i]);
	if (fds[3].revents)
		take_signal(pump);
	if (fds[4].revents)
		take_message(pump);
	/* The user's terminal is gone, and the job would block on its own. */
	if (pump->relay->uses_terminal && streams[1].errnum)
		return false;
	return pump->supervisor >= 0 || stream_is_open(&streams[1]) || stream_is_open(&streams[2]);
}

/* What our caller had us ignore, as nohup does, stays ignored. */
static sigset_t signals_to_forward(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LEN(forwarded_signals); i++) {
		struct sigaction action;

		if (sigaction(forwarded_signals[i], NULL, &action) == 0 &&
		    action.sa_handler != SIG_IGN)
			sigaddset(&set, forwarded_signals[i]);
	}
	return set;
}

static int check_output(const struct relay *relay, struct error *err)
{
	errno = relay->streams[1].errnum;
	return errno && errno != EPIPE ? err_sys(err, "cannot write the command's output") : 0;
}

int relay_run(struct relay *relay, int supervisor, int terminal, struct wire_message *done,
	      struct error *err)
{
	sigset_t forwarded = signals_to_forward();
	sigset_t before;
	auto_close int signals = signalfd(-1, &forwarded, SFD_CLOEXEC);
	struct pump pump = { relay, supervisor, signals, 0, done };

	relay->terminal = terminal;
	for (int i = 0; i < 3; i++)
		fd_close(&relay->job_ends[i]);
	if (signals < 0)
		return err_sys(err, "cannot watch for signals");
	if (relay->uses_terminal && connect_terminal(relay, err) < 0)
		return -1;
	sigprocmask(SIG_BLOCK, &forwarded, &before);
	while (pump_once(&pump))
		continue;
	leave_raw_mode(relay);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return check_output(relay, err);
}

void relay_free(struct relay *relay)
{
	for (int i = 0; i < 3; i++) {
		stream_free(&relay->streams[i]);
		fd_close(&relay->job_ends[i]);
	}
	fd_close(&relay->terminal);
}
