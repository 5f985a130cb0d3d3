#include "cmd/board/errand.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"

enum {
	CHUNK_BYTES = 4096,
	READS_PER_STEP = 64,
	MAX_LINES = 2000,
	MAX_LINE_BYTES = 4096,
	MAX_OUTPUT_BYTES = 8 * 1024 * 1024,
};

struct errand *errands_start(struct errands *errands, enum errand_purpose purpose,
			     const char *const *words, struct error *err)
{
	auto_close int output = purpose == ERRAND_ACTION ? -1 : memfd_create("output", MFD_CLOEXEC);
	auto_close int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_close int ours = -1;
	auto_close int theirs = -1;
	struct winsize size = { 0 };
	struct termios raw = { 0 };
	struct proc_child child;
	auto_strv argv = { 0 };

	/* An agent that it starts gets a terminal of this size. */
	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	cfmakeraw(&raw);
	if (null < 0 || (purpose != ERRAND_ACTION && output < 0) ||
	    openpty(&ours, &theirs, NULL, &raw, &size) < 0) {
		error_set_errno(err, "cannot start a command");
		return NULL;
	}
	strv_add(&argv, "/proc/self/exe");
	strv_add_all(&argv, words);
	const struct proc_spec spec = { .argv = strv_argv(&argv),
					.env = proc_environ(),
					.has_no_terminal = true };
	if (proc_start(&spec, (const int[]){ null, output < 0 ? theirs : output, theirs }, &child,
		       err) < 0)
		return NULL;
	fcntl(ours, F_SETFL, O_NONBLOCK);
	struct errand *errand = VEC_PUSH(errands);
	*errand = (struct errand){ .purpose = purpose,
				   .started_at = clock_ms(),
				   .child = child,
				   .terminal = fd_steal(&ours),
				   .output = fd_steal(&output) };
	return errand;
}

struct errand *errands_find(const struct errands *errands, enum errand_purpose purpose)
{
	for (size_t i = errands->len; i--;)
		if (errands->items[i].purpose == purpose)
			return &errands->items[i];
	return NULL;
}

/* Of too many lines, the last one keeps being replaced, since that says how it ended. */
static void end_line(struct errand *errand)
{
	char *line = text_printable_lines(buf_str(&errand->line));

	if (errand->lines.len == MAX_LINES)
		str_take(&errand->lines.items[MAX_LINES - 1], line);
	else
		strv_add_owned(&errand->lines, line);
	buf_truncate(&errand->line, 0);
}

static void read_terminal(struct errand *errand)
{
	char chunk[CHUNK_BYTES];
	ssize_t got = 1;

	for (int reads = 0; reads < READS_PER_STEP && got > 0; reads++) {
		got = read(errand->terminal, chunk, sizeof(chunk));
		for (ssize_t i = 0; i < got; i++) {
			enum escape_token token = escape_step(&errand->scanner, chunk[i]);

			if (token == ESCAPE_CSI && chunk[i] == 'K')
				buf_truncate(&errand->line, 0);
			else if (token == ESCAPE_TEXT && chunk[i] == '\n')
				end_line(errand);
			else if (token == ESCAPE_TEXT && !strchr("\r", chunk[i]) &&
				 errand->line.len < MAX_LINE_BYTES)
				buf_add_char(&errand->line, chunk[i]);
		}
	}
}

bool errands_step(struct errands *errands, struct errand *ended)
{
	VEC_EACH(errand, errands) {
		bool has_ended =
			poll(&(struct pollfd){ .fd = errand->child.done_fd, .events = POLLIN }, 1,
			     0) > 0;

		read_terminal(errand);
		if (!has_ended)
			continue;
		proc_finish(&errand->child, false, &errand->status, NULL);
		if (errand->line.len)
			end_line(errand);
		*ended = *errand;
		memmove(errand, errand + 1,
			(size_t)(errands->items + --errands->len - errand) * sizeof(*errand));
		return true;
	}
	return false;
}

void errand_read_output(const struct errand *errand, struct buf *text)
{
	off_t size = lseek(errand->output, 0, SEEK_END);
	size_t len = (size_t)MAX(MIN(size, MAX_OUTPUT_BYTES), 0);
	auto_free char *bytes = mem_alloc(len + 1);
	ssize_t got = pread(errand->output, bytes, len, 0);

	buf_add(text, bytes, got > 0 ? (size_t)got : 0);
	if (size > MAX_OUTPUT_BYTES)
		buf_add_str(text, "\nThe rest is too long for the board.\n");
}

void errand_free(struct errand *errand)
{
	free(errand->title);
	strv_free(&errand->words);
	strv_free(&errand->next);
	fd_close(&errand->terminal);
	fd_close(&errand->output);
	buf_free(&errand->line);
	strv_free(&errand->lines);
}

void errands_free(struct errands *errands)
{
	VEC_EACH(errand, errands) {
		proc_finish(&errand->child, true, &errand->status, NULL);
		errand_free(errand);
	}
	VEC_FREE(errands);
}
