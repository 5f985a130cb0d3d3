#include "sessions/terminal/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "sessions/terminal/keys.h"
#include "sessions/terminal/message.h"
#include "sessions/terminal/waiting.h"

enum {
	/* No signal says that a running process has been brought to the foreground. */
	FOREGROUND_CHECK_MS = 200,
	/* How long a reader that has stalled may hold up a command that was told to end. */
	STALL_MS = 2000,
	SUSPEND_STEPS = 64,
	SUSPEND_QUIET_MS = 50,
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
	int rest; /* a file with the output that follows what is on the line */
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

int relay_open(struct relay *relay, bool headless, struct job_spec *spec, struct error *err)
{
	/* Through one channel, output and errors keep their order. */
	bool merged = same_file(STDOUT_FILENO, STDERR_FILENO);

	relay->uses_terminal = !headless && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
	if (relay->uses_terminal)
		ioctl(STDIN_FILENO, TIOCGWINSZ, &spec->size);
	else if ((!headless && open_pipe(relay, STDIN_FILENO) < 0) ||
		 open_pipe(relay, STDOUT_FILENO) < 0)
		return err_sys(err, "cannot create a pipe");
	if (!merged && open_pipe(relay, STDERR_FILENO) < 0)
		return err_sys(err, "cannot create a pipe");
	spec->stdio[0] = relay->job_ends[0];
	spec->stdio[1] = relay->job_ends[1];
	spec->stdio[2] = relay->job_ends[merged ? 1 : 2];
	return 0;
}

static bool views_console(const struct relay *relay)
{
	return relay->is_run && relay->uses_terminal;
}

static void see_output(struct stream_tap *tap, const char *bytes, size_t len)
{
	struct relay *relay = CONTAINER_OF(tap, struct relay, tap);

	if (!views_console(relay)) {
		log_add(&relay->log, bytes, len);
		return;
	}
	for (size_t i = 0; i < len; i++)
		modes_follow(&relay->screen, &relay->scanner,
			     escape_step(&relay->scanner, bytes[i]));
}

void relay_serve_run(struct relay *relay, const struct session *session)
{
	relay->is_run = true;
	relay->tap.see = see_output;
	if (relay->uses_terminal)
		return;
	log_open(&relay->log, session);
	relay->streams[1].tap = &relay->tap;
	relay->streams[2].tap = &relay->tap;
}

static int connect_terminal(struct relay *relay, struct error *err)
{
	struct stream *in = &relay->streams[0];
	struct stream *out = &relay->streams[1];

	*in = (struct stream){ .from = duplicate(STDIN_FILENO), .to = duplicate(relay->terminal) };
	*out = (struct stream){ .from = duplicate(relay->terminal),
				.to = duplicate(STDOUT_FILENO),
				.tap = relay->is_run ? &relay->tap : NULL };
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

static void copy_size(const struct pump *pump)
{
	struct winsize size;
	auto_strv fields = { 0 };

	if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0)
		return;
	if (!views_console(pump->relay)) {
		ioctl(pump->relay->terminal, TIOCSWINSZ, &size);
		return;
	}
	strv_format(&fields, "%u", size.ws_row);
	strv_format(&fields, "%u", size.ws_col);
	wire_send(pump->supervisor, MESSAGE_RESIZE, strv_argv(&fields), NULL, 0, NULL);
}

static void enter_raw_mode(struct pump *pump)
{
	struct relay *relay = pump->relay;

	if (!relay->uses_terminal || relay->is_raw || tcgetattr(STDIN_FILENO, &relay->modes) < 0)
		return;
	struct termios raw = relay->modes;
	cfmakeraw(&raw);
	relay->is_raw = tcsetattr(STDIN_FILENO, TCSADRAIN, &raw) == 0;
	copy_size(pump);
}

static void leave_raw_mode(struct relay *relay)
{
	if (relay->is_raw && !in_background())
		tcsetattr(STDIN_FILENO, TCSADRAIN, &relay->modes);
	relay->is_raw = false;
}

/* A program that goes on running, or was killed, has not put the user's screen back itself. */
static void restore_screen(struct relay *relay)
{
	struct buf *pending = &relay->streams[1].pending;
	auto_buf reset = { 0 };

	if (!views_console(relay))
		return;
	/* The modes are those after what is pending. */
	if (pending->len)
		buf_add(&reset, pending->data, pending->len);
	modes_leave(&relay->screen, &reset);
	if (relay->has_detached)
		buf_add_str(&reset, "\033[m\033(B\r\n\033[J");
	fs_write_fd(STDOUT_FILENO, reset.data, reset.len);
}

/* A console's output takes a detour through the supervisor. */
static bool has_output_soon(const struct relay *relay)
{
	struct pollfd next = stream_wait(&relay->streams[1]);

	return stream_has_data(&relay->streams[1]) ||
	       (views_console(relay) && poll(&next, 1, SUSPEND_QUIET_MS) > 0);
}

/* Stop as the job did, so that the user's shell takes over, and resume the job when we resume. */
static void suspend(struct pump *pump)
{
	struct relay *relay = pump->relay;
	sigset_t stop;
	sigset_t before;

	/* A full-screen program has just written what puts the screen back. */
	for (int i = 0; i < SUSPEND_STEPS && has_output_soon(relay); i++)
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

	uint32_t type =
		wire_receive(pump->supervisor, pump->done, NULL) == 0 ? pump->done->type : 0;

	if (type == MESSAGE_SUSPENDED) {
		if (relay->uses_terminal || pump->last_signal == SIGTSTP)
			suspend(pump);
		return;
	}
	if (type == MESSAGE_REST) {
		pump->rest = pump->done->fd_count ? fd_steal(&pump->done->fds[0]) : -1;
		return;
	}
	if (type == MESSAGE_TAKEN_OVER)
		relay->has_detached = true;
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
		copy_size(pump);
		return;
	}
	if (views_console(pump->relay) && pump->supervisor >= 0 &&
	    (info.ssi_signo == SIGHUP || info.ssi_signo == SIGTERM)) {
		pump->relay->has_detached = true;
		return;
	}
	pump->last_signal = (int)info.ssi_signo;
	if (pump->supervisor >= 0)
		wire_send_number(pump->supervisor, MESSAGE_SIGNAL, pump->last_signal, NULL);
}

static void watch_for_detach(struct relay *relay)
{
	struct stream *in = &relay->streams[0];
	size_t at = keys_find_detach(in->pending.data, in->pending.len);

	if (at == in->pending.len)
		return;
	relay->has_detached = true;
	/* What was typed before it still counts. */
	buf_truncate(&in->pending, at);
	if (at)
		stream_step(in);
}

static void continue_with_rest(struct pump *pump)
{
	struct stream *out = &pump->relay->streams[1];

	if (pump->rest >= 0 && !stream_is_open(out) && !out->errnum)
		*out = (struct stream){ .from = fd_steal(&pump->rest),
					.to = duplicate(STDOUT_FILENO),
					.tap = out->tap };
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
		enter_raw_mode(pump);
	if (ended)
		timeout = pump->last_signal ? STALL_MS : -1;
	if (timeout < 0 && !stream_is_open(&streams[1]) && !stream_is_open(&streams[2]))
		waiting_poll(fds, ARRAY_LEN(fds), "Finishing...");
	else if (poll(fds, ARRAY_LEN(fds), timeout) == 0 && ended)
		return false;
	for (int i = 0; i < 3; i++)
		if (fds[i].revents)
			stream_step(&streams[i]);
	if (views_console(pump->relay))
		watch_for_detach(pump->relay);
	if (fds[3].revents)
		take_signal(pump);
	if (fds[4].revents)
		take_message(pump);
	/* The user's terminal is gone, and the job would block on its own. */
	if (pump->relay->uses_terminal && streams[1].errnum) {
		pump->relay->has_detached = pump->relay->is_run && pump->supervisor >= 0;
		return false;
	}
	if (pump->relay->has_detached)
		return false;
	continue_with_rest(pump);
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
	struct pump pump = { relay, supervisor, signals, 0, done, -1 };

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
	fd_close(&pump.rest);
	restore_screen(relay);
	leave_raw_mode(relay);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return relay->has_detached ? 0 : check_output(relay, err);
}

void relay_free(struct relay *relay)
{
	for (int i = 0; i < 3; i++) {
		stream_free(&relay->streams[i]);
		fd_close(&relay->job_ends[i]);
	}
	fd_close(&relay->terminal);
	log_free(&relay->log);
}
