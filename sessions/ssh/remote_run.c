#include "sessions/ssh/remote_run.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

void stream_filter_feed(struct stream_filter *filter, const void *bytes, size_t len,
			struct buf *out)
{
	size_t length = strlen(filter->unwanted);
	struct buf *held = &filter->held;

	buf_add(held, bytes, len);
	for (const char *at; (at = memmem(buf_str(held), held->len, filter->unwanted, length));) {
		size_t before = (size_t)(at - held->data);

		buf_add(out, held->data, before);
		buf_drop_front(held, before + length);
		filter->found = true;
	}
	size_t doubtful = held->len < length ? held->len : length;
	while (memcmp(held->data + held->len - doubtful, filter->unwanted, doubtful) != 0)
		doubtful--;
	buf_add(out, held->data, held->len - doubtful);
	buf_drop_front(held, held->len - doubtful);
}

void stream_filter_free(struct stream_filter *filter)
{
	buf_free(&filter->held);
}

enum {
	CHUNK = 64 * 1024,
	STOP_CHECK_MS = 250,
};

/* A stream of ssh's that passes through us. */
struct tap {
	int from, inlet, to;
	struct stream_filter *filter; /* NULL for one that holds nothing but ssh's own messages */
};

static void tap_free(struct tap *tap)
{
	fd_close(&tap->from);
	fd_close(&tap->inlet);
}

static int tap_open(struct tap *tap, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot start ssh");
	tap->from = ends[0];
	tap->inlet = ends[1];
	fcntl(tap->from, F_SETFL, O_NONBLOCK);
	return 0;
}

/* ssh makes its standard output non-blocking, and after 2>&1 that is our standard error too. */
static void put(int fd, const struct buf *text)
{
	for (size_t at = 0; at < text->len;) {
		ssize_t count = write(fd, text->data + at, text->len - at);

		if (count >= 0)
			at += (size_t)count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return;
	}
}

/* What ssh says after every command that had a terminal. */
static bool is_farewell(const char *text)
{
	return (str_starts(text, "Connection to ") || str_starts(text, "Shared connection to ")) &&
	       str_ends(text, " closed.\r\n") && strchr(text, '\n') == strrchr(text, '\n');
}

/* Returns whether there was anything. */
static bool tap_step(struct tap *tap)
{
	char chunk[CHUNK];
	auto_buf out = { 0 };
	ssize_t got = tap->from < 0 ? 0 : TEMP_FAILURE_RETRY(read(tap->from, chunk, sizeof(chunk)));

	if (got <= 0) {
		if (got == 0 || errno != EAGAIN)
			fd_close(&tap->from);
		return false;
	}
	if (tap->filter)
		stream_filter_feed(tap->filter, chunk, (size_t)got, &out);
	else
		buf_add(&out, chunk, (size_t)got);
	if (tap->filter || !is_farewell(out.data))
		put(tap->to, &out);
	return true;
}

/* At its escape ~^Z, ssh stops only itself, and the user's shell is waiting for us. */
static void stop_with(const struct proc_child *ssh)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, (id_t)ssh->pid, &info, WSTOPPED | WNOHANG) == 0 && info.si_pid)
		raise(SIGTSTP);
}

/* Ends with ssh rather than with its pipes, which a shared connection may hold open. */
static void pump(const struct proc_child *ssh, struct tap *output, struct tap *errors)
{
	bool on_terminal = output->from >= 0;

	for (bool ended = false;;) {
		bool busy = tap_step(output);

		busy |= tap_step(errors);
		if (ended && !busy)
			return;
		struct pollfd events[] = { { .fd = ssh->done_fd, .events = POLLIN },
					   { .fd = output->from, .events = POLLIN },
					   { .fd = errors->from, .events = POLLIN } };
		if (poll(events, ARRAY_LEN(events), on_terminal ? STOP_CHECK_MS : -1) == 0)
			stop_with(ssh);
		ended = events[0].revents != 0;
	}
}

/* The mark comes on the command's standard error, which a terminal joins to its output. */
static int run_marked(const struct ssh_call *call, int input, struct stream_filter *filter,
		      int *status, struct error *err)
{
	AUTO(tap) output = { -1, -1, STDOUT_FILENO, NULL };
	AUTO(tap) errors = { -1, -1, STDERR_FILENO, NULL };
	bool on_terminal = call->style == SSH_TERMINAL;
	struct tap *marked = on_terminal ? &output : &errors;
	struct proc_child ssh = { .done_fd = -1 };

	marked->filter = filter;
	if (tap_open(&errors, err) < 0 || (on_terminal && tap_open(&output, err) < 0) ||
	    ssh_start(call, (int[]){ input, on_terminal ? output.inlet : output.to, errors.inlet },
		      &ssh, err) < 0)
		return -1;
	fd_close(&output.inlet);
	fd_close(&errors.inlet);
	pump(&ssh, &output, &errors);
	put(marked->to, &filter->held);
	return proc_finish(&ssh, false, status, err);
}

int remote_run(const struct ssh_call *call, bool with_input, int *status, struct error *err)
{
	auto_close int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	struct ssh_call marked = *call;
	uint64_t nonce = 0;

	if (nothing < 0 || getrandom(&nonce, sizeof(nonce), 0) < 0)
		return err_sys(err, "cannot start ssh");
	/* No text holds its first byte, so no text is ever held back. */
	auto_free char *mark = str_format("\377%016" PRIx64, nonce);
	AUTO(stream_filter) filter = { .unwanted = mark };
	marked.mark = mark;
	if (run_marked(&marked, with_input ? STDIN_FILENO : nothing, &filter, status, err) < 0)
		return -1;
	return *status == SSH_FAILED && !filter.found ? ssh_failure(call->host, err) : 0;
}
