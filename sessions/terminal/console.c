#include "sessions/terminal/console.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "sessions/terminal/keys.h"
#include "sessions/terminal/log.h"
#include "sessions/terminal/screen.h"
#include "sessions/terminal/viewer.h"

enum {
	CHUNK_BYTES = 16 * 1024,
	/* Past this much unread input, a viewer's keys wait on its own side. */
	TYPED_BYTES = 1024 * 1024,
	/* More than a terminal or a pipe holds: a background process may write for ever. */
	LAST_READS = 256,
	/* Programs ignore a change of size that is undone before they look. */
	REDRAW_MS = 150,
};

enum slot {
	SLOT_SOURCE,
	SLOT_VIEWER,
	SLOT_INHERITED,
};

struct console {
	int source;
	bool is_terminal;
	bool has_dried_up;
	int inherited;
	bool owns_inherited; /* its first reader has left */
	struct log log;
	struct replay replay;
	struct screen screen;
	struct viewer viewer;
	struct buf typed;
	struct winsize size;
	int64_t restore_size_at;
	int64_t last_output, last_input;
};

struct console *console_new(const struct session *session, int source)
{
	struct console *console = mem_alloc(sizeof(*console));

	*console = (struct console){ .source = source,
				     .is_terminal = isatty(source),
				     .inherited = -1,
				     .viewer.socket = -1,
				     .restore_size_at = NEVER };
	log_open(&console->log, session);
	if (source >= 0)
		fcntl(source, F_SETFL, O_NONBLOCK);
	if (console->is_terminal)
		ioctl(source, TIOCGWINSZ, &console->size);
	console->screen.size = console->size;
	log_resize(&console->log, console->size);
	unlinkat(console->log.folder, CONSOLE_LAST_SCREEN, 0);
	return console;
}

void console_inherit(struct console *console, int pipe)
{
	console->inherited = pipe;
}

bool console_is_terminal(const struct console *console)
{
	return console->is_terminal;
}

bool console_reads_keys(const struct console *console)
{
	struct termios modes;

	return console->is_terminal && tcgetattr(console->source, &modes) == 0 &&
	       !(modes.c_lflag & ICANON);
}

int console_screen(struct console *console, struct strv *lines, struct error *err)
{
	return screen_ask(&console->screen, EMULATOR_SHOW, lines, err);
}

bool console_can_attach(const struct console *console)
{
	return console->source >= 0;
}

bool console_takes_paste(const struct console *console)
{
	return modes_take_paste(&console->replay.modes);
}

int64_t console_last_output(const struct console *console)
{
	return console->last_output;
}

int64_t console_last_input(const struct console *console)
{
	return console->last_input;
}

static void flush_typed(struct console *console)
{
	if (!console->typed.len)
		return;
	ssize_t put = write(console->source, console->typed.data, console->typed.len);
	if (put >= 0)
		buf_drop_front(&console->typed, (size_t)put);
	else if (errno != EAGAIN && errno != EINTR)
		buf_free(&console->typed);
}

bool console_type(struct console *console, const void *bytes, size_t len)
{
	if (!console->is_terminal)
		return false;
	buf_add(&console->typed, bytes, len);
	flush_typed(console);
	return true;
}

bool console_is_typing(const struct console *console)
{
	return console->typed.len > 0;
}

static void detach(struct console *console)
{
	viewer_free(&console->viewer);
	console->owns_inherited = true;
}

int console_attach(struct console *console)
{
	if (console->viewer.socket >= 0)
		detach(console);
	return viewer_open(&console->viewer, &console->replay);
}

void console_log_note(struct console *console, const char *text)
{
	auto_free char *line = str_format("\r\nsessions: %s\r\n", text);

	log_add(&console->log, line, strlen(line));
}

void console_resize(struct console *console, struct winsize size)
{
	if (!console->is_terminal || !size.ws_row || !size.ws_col)
		return;
	if (size.ws_row != console->size.ws_row || size.ws_col != console->size.ws_col)
		log_resize(&console->log, size);
	console->size = size;
	screen_resize(&console->screen, size);
	if (console->restore_size_at == NEVER)
		ioctl(console->source, TIOCSWINSZ, &size);
}

void console_redraw(struct console *console)
{
	struct winsize narrower = console->size;

	if (narrower.ws_col < 2)
		return;
	narrower.ws_col--;
	ioctl(console->source, TIOCSWINSZ, &narrower);
	console->restore_size_at = clock_ms() + REDRAW_MS;
}

static void show(struct console *console, const char *bytes, size_t len)
{
	bool must_answer = console->is_terminal && console->viewer.socket < 0 &&
			   console->typed.len < TYPED_BYTES;

	replay_add(&console->replay, bytes, len, must_answer ? &console->typed : NULL);
	viewer_show(&console->viewer, &console->replay, bytes, len);
	if (console->is_terminal)
		screen_feed(&console->screen, bytes, len);
}

/* A viewer's terminal is raw, and no terminal of the job's has added carriage returns. */
static void show_piped(struct console *console, const char *bytes, size_t len)
{
	auto_buf lines = { 0 };

	for (size_t i = 0; i < len; i++) {
		if (bytes[i] == '\n')
			buf_add_char(&lines, '\r');
		buf_add_char(&lines, bytes[i]);
	}
	show(console, lines.data, lines.len);
}

/* Returns whether there was output. */
static bool read_output(struct console *console, int from)
{
	char chunk[CHUNK_BYTES];
	ssize_t got = read(from, chunk, sizeof(chunk));

	if (got <= 0) {
		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			return false;
		if (from == console->source)
			console->has_dried_up = true;
		else
			fd_close(&console->inherited);
		return false;
	}
	console->last_output = clock_ms();
	log_add(&console->log, chunk, (size_t)got);
	if (console->is_terminal && from == console->source)
		show(console, chunk, (size_t)got);
	else
		show_piped(console, chunk, (size_t)got);
	return true;
}

static void read_keys(struct console *console)
{
	char chunk[CHUNK_BYTES];
	ssize_t got = read(console->viewer.socket, chunk, sizeof(chunk));

	if (got > 0) {
		if (console_type(console, chunk, (size_t)got) && keys_are_typed(chunk, (size_t)got))
			console->last_input = clock_ms();
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		detach(console);
	}
}

void console_wait(const struct console *console, struct pollfd fds[CONSOLE_POLL_FDS])
{
	fds[SLOT_SOURCE] = (struct pollfd){ .fd = console->has_dried_up ? -1 : console->source,
					    .events = POLLIN };
	fds[SLOT_VIEWER] = (struct pollfd){ .fd = console->viewer.socket };
	fds[SLOT_INHERITED] =
		(struct pollfd){ .fd = console->owns_inherited ? console->inherited : -1,
				 .events = POLLIN };
	if (console->typed.len)
		fds[SLOT_SOURCE].events |= POLLOUT;
	if (console->typed.len < TYPED_BYTES)
		fds[SLOT_VIEWER].events |= POLLIN;
	if (console->viewer.backlog.len)
		fds[SLOT_VIEWER].events |= POLLOUT;
}

int64_t console_deadline(const struct console *console)
{
	return console->restore_size_at;
}

void console_step(struct console *console, const struct pollfd fds[CONSOLE_POLL_FDS])
{
	if (fds[SLOT_VIEWER].revents & ~POLLOUT)
		read_keys(console);
	if (fds[SLOT_SOURCE].revents & ~POLLOUT)
		read_output(console, console->source);
	if (fds[SLOT_INHERITED].revents)
		read_output(console, console->inherited);
	flush_typed(console);
	if ((fds[SLOT_VIEWER].revents & POLLOUT) &&
	    viewer_flush(&console->viewer, &console->replay))
		console_redraw(console);
	if (console->restore_size_at <= clock_ms()) {
		console->restore_size_at = NEVER;
		console_resize(console, console->size);
	}
}

static void drain(struct console *console, int from)
{
	for (int i = 0; from >= 0 && i < LAST_READS && read_output(console, from); i++)
		continue;
}

static void save_screen(struct console *console)
{
	auto_strv lines = { 0 };
	auto_buf records = { 0 };

	console_screen(console, &lines, NULL);
	strv_to_records(&lines, &records);
	if (lines.len)
		fs_create(console->log.folder, CONSOLE_LAST_SCREEN, records.data, records.len, 0600,
			  NULL);
}

int console_finish(struct console *console)
{
	drain(console, console->source);
	if (console->owns_inherited)
		drain(console, console->inherited);
	save_screen(console);
	return viewer_finish(&console->viewer, &console->replay);
}

void console_destroy(struct console *console)
{
	if (!console)
		return;
	fd_close(&console->source);
	fd_close(&console->inherited);
	log_free(&console->log);
	replay_free(&console->replay);
	screen_free(&console->screen);
	viewer_free(&console->viewer);
	buf_free(&console->typed);
	free(console);
}
