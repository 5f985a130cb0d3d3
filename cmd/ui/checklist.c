#include "cmd/ui/checklist.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/ui/output.h"

/* Any other key is its byte. */
enum screen_key {
	KEY_INTERRUPT = 0x03,
	KEY_ESCAPE = 0x1b,
	KEY_UP = 0x100,
	KEY_DOWN,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_HOME,
	KEY_END,
	KEY_NONE, /* an unknown sequence, or a new size: draw again */
};

/* Start it zeroed. */
struct screen {
	bool open;
	size_t width, height;
	struct termios saved;
	sigset_t saved_mask;
	int signals;
};

/* Takes over the terminal of standard input and standard error: whole frames out, keys in. */

/* The alternate screen, with no cursor and no wrapping of long lines. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

enum {
	SEQUENCE_WAIT_MS = 100, /* an Escape that nothing follows this soon is the key itself */
	LONGEST_SEQUENCE = 16,
};

static void put(const char *text)
{
	fs_write_fd(STDERR_FILENO, text, strlen(text));
}

static void measure(struct screen *screen)
{
	output_terminal_size(STDERR_FILENO, &screen->width, &screen->height);
}

static int screen_open(struct screen *screen, struct error *err)
{
	static const int watched[] = { SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_LEN(watched); i++)
		sigaddset(&mask, watched[i]);
	if (tcgetattr(STDIN_FILENO, &screen->saved) < 0)
		return err_sys(err, "cannot use the terminal");
	screen->signals = signalfd(-1, &mask, SFD_CLOEXEC);
	if (screen->signals < 0)
		return err_sys(err, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &mask, &screen->saved_mask);
	screen->open = true;
	struct termios raw = screen->saved;
	cfmakeraw(&raw);
	/* What was typed ahead is dropped: a stray Enter must not accept an unseen list. */
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &raw) < 0)
		return err_sys(err, "cannot use the terminal");
	put(ENTER);
	measure(screen);
	return 0;
}

static void screen_free(struct screen *screen)
{
	if (!screen->open)
		return;
	screen->open = false;
	put(LEAVE);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &screen->saved);
	fd_close(&screen->signals);
	sigprocmask(SIG_SETMASK, &screen->saved_mask, NULL);
}

/* Replace all that is shown. The caller makes the lines printable, and makes them fit. */
static void screen_draw(const struct screen *screen, const struct strv *lines)
{
	auto_buf frame = { 0 };

	for (size_t i = 0; i < screen->height; i++)
		buf_format(&frame, "\033[%zuH\033[K%s", i + 1,
			   i < lines->len ? lines->items[i] : "");
	put(buf_str(&frame));
}

static int read_byte(int timeout_ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	unsigned char byte = 0;

	return poll(&input, 1, timeout_ms) > 0 && read(STDIN_FILENO, &byte, 1) == 1 ? byte : -1;
}

static int read_sequence(void)
{
	static const struct {
		const char *text;
		enum screen_key key;
	} known[] = {
		{ "A", KEY_UP },         { "B", KEY_DOWN }, { "5~", KEY_PAGE_UP },
		{ "6~", KEY_PAGE_DOWN }, { "H", KEY_HOME }, { "1~", KEY_HOME },
		{ "F", KEY_END },        { "4~", KEY_END },
	};
	char text[LONGEST_SEQUENCE + 1] = "";
	int byte = read_byte(SEQUENCE_WAIT_MS);

	if (byte != '[' && byte != 'O')
		return byte < 0 ? KEY_ESCAPE : KEY_NONE;
	for (size_t i = 0; i < LONGEST_SEQUENCE && (byte = read_byte(SEQUENCE_WAIT_MS)) >= 0; i++) {
		text[i] = (char)byte;
		if (byte >= '@')
			break;
	}
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (str_eq(text, known[i].text))
			return (int)known[i].key;
	return KEY_NONE;
}

static int take_signal(struct screen *screen)
{
	struct signalfd_siginfo info = { 0 };

	if (read(screen->signals, &info, sizeof(info)) != sizeof(info))
		return KEY_INTERRUPT;
	if (info.ssi_signo == SIGWINCH) {
		measure(screen);
		return KEY_NONE;
	}
	/* It is blocked, so it takes effect once the terminal has been put back. */
	raise((int)info.ssi_signo);
	return KEY_INTERRUPT;
}

/* Waits. A terminal that has gone away gives KEY_INTERRUPT. */
static int screen_read_key(struct screen *screen)
{
	struct pollfd sources[] = { { .fd = screen->signals, .events = POLLIN },
				    { .fd = STDIN_FILENO, .events = POLLIN } };

	if (poll(sources, ARRAY_LEN(sources), -1) < 0)
		return errno == EINTR ? KEY_NONE : KEY_INTERRUPT;
	if (sources[0].revents)
		return take_signal(screen);
	int byte = read_byte(0);
	if (byte < 0)
		return KEY_INTERRUPT;
	return byte == KEY_ESCAPE ? read_sequence() : byte;
}

#define KEYS "Space: tick  a: all  n: none  Enter: go ahead  q: cancel"
#define FEW_KEYS "Space: tick  Enter: go  q: cancel"

enum {
	MARGIN = 6,      /* the pointer and the box */
	FIXED_LINES = 4, /* the title and the heading; the tally and the keys */
};

struct viewer {
	struct checklist *list;
	struct screen screen;
	size_t cursor;
	size_t top;          /* the first row in view */
	const char *refusal; /* shown in place of the keys, until the next one */
};

static void viewer_free(struct viewer *viewer)
{
	screen_free(&viewer->screen);
}

static size_t page_size(const struct viewer *viewer)
{
	return viewer->screen.height > FIXED_LINES ? viewer->screen.height - FIXED_LINES : 1;
}

static void scroll(struct viewer *viewer)
{
	size_t page = page_size(viewer);
	size_t last_top = viewer->list->count > page ? viewer->list->count - page : 0;

	if (viewer->top > last_top)
		viewer->top = last_top;
	if (viewer->cursor < viewer->top)
		viewer->top = viewer->cursor;
	if (viewer->cursor >= viewer->top + page)
		viewer->top = viewer->cursor - page + 1;
}

static void add_text(const struct viewer *viewer, struct strv *lines, const char *text)
{
	auto_free char *printable = text_printable(text);

	strv_add_owned(lines, text_truncate(printable, viewer->screen.width));
}

static void add_tally(const struct viewer *viewer, struct strv *lines)
{
	const struct checklist *list = viewer->list;
	int64_t bytes = 0;
	size_t ticked = 0;

	for (size_t i = 0; i < list->count; i++) {
		ticked += list->rows[i].ticked;
		bytes += list->rows[i].ticked ? list->rows[i].bytes : 0;
	}
	auto_free char *size = units_size(bytes);
	auto_free char *text = str_format("%zu ticked, %s. Row %zu of %zu.", ticked, size,
					  viewer->cursor + 1, list->count);
	add_text(viewer, lines, text);
}

static const char *box(const struct checklist_row *row)
{
	if (row->locked)
		return " - ";
	return row->ticked ? "[x]" : "[ ]";
}

static void draw(struct viewer *viewer)
{
	const struct checklist *list = viewer->list;
	size_t width = viewer->screen.width > MARGIN ? viewer->screen.width - MARGIN : 1;
	auto_free char *table = table_render(list->table, width);
	auto_strv lines = { 0 };
	auto_strv rows = { 0 };

	scroll(viewer);
	strv_split(&rows, table, '\n');
	add_text(viewer, &lines, list->title);
	strv_format(&lines, "%*s%s", MARGIN, "", rows.items[0]);
	for (size_t i = viewer->top; i < list->count && i < viewer->top + page_size(viewer); i++)
		strv_format(&lines, "%c %s %s", i == viewer->cursor ? '>' : ' ',
			    box(&list->rows[i]), rows.items[i + 1]);
	add_tally(viewer, &lines);
	add_text(
		viewer, &lines,
		str_or(viewer->refusal, text_width(KEYS) > viewer->screen.width ? FEW_KEYS : KEYS));
	screen_draw(&viewer->screen, &lines);
}

static void move_up(struct viewer *viewer, size_t steps)
{
	viewer->cursor -= steps < viewer->cursor ? steps : viewer->cursor;
}

static void move_down(struct viewer *viewer, size_t steps)
{
	size_t below = viewer->list->count - 1 - viewer->cursor;

	viewer->cursor += steps < below ? steps : below;
}

static void obey(struct viewer *viewer, int key)
{
	struct checklist *list = viewer->list;
	struct checklist_row *row = &list->rows[viewer->cursor];

	viewer->refusal = key == ' ' ? row->locked : NULL;
	if (key == ' ')
		row->ticked = !row->ticked && !row->locked;
	else if (key == 'a' || key == 'n')
		for (size_t i = 0; i < list->count; i++)
			list->rows[i].ticked = key == 'a' && !list->rows[i].locked;
	else if (key == KEY_UP || key == 'k')
		move_up(viewer, 1);
	else if (key == KEY_DOWN || key == 'j')
		move_down(viewer, 1);
	else if (key == KEY_PAGE_UP || key == KEY_HOME)
		move_up(viewer, key == KEY_HOME ? list->count : page_size(viewer));
	else if (key == KEY_PAGE_DOWN || key == KEY_END)
		move_down(viewer, key == KEY_END ? list->count : page_size(viewer));
}

static enum checklist_end converse(struct viewer *viewer)
{
	for (;;) {
		draw(viewer);
		int key = screen_read_key(&viewer->screen);

		if (key == '\r' || key == '\n')
			return CHECKLIST_ACCEPTED;
		if (key == 'q' || key == KEY_ESCAPE)
			return CHECKLIST_DECLINED;
		if (key == KEY_INTERRUPT)
			return CHECKLIST_INTERRUPTED;
		obey(viewer, key);
	}
}

int checklist_ask(struct checklist *list, enum checklist_end *end, struct error *err)
{
	AUTO(viewer) viewer = { .list = list };

	if (screen_open(&viewer.screen, err) < 0)
		return -1;
	*end = converse(&viewer);
	return 0;
}
