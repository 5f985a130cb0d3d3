#include "cmd/board/display.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#include "base/dynlib.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/ui/output.h"
#include "sessions/terminal/escape.h"

/* clang-format off */
#define CURSES_SYMBOLS(X) \
	X(stdscr) X(COLORS) X(newterm) X(endwin) X(raw) X(noecho) X(nonl) X(keypad) X(nodelay) \
	X(curs_set) X(set_escdelay) X(define_key) X(start_color) X(use_default_colors) \
	X(alloc_pair) X(resize_term) X(is_term_resized) X(clearok) X(werase) X(wmove) \
	X(wattr_set) X(waddnwstr) X(wrefresh) X(wget_wch) X(flushinp) X(tigetstr)
/* clang-format on */
#define CURSES_SYMBOL(name) DYNLIB_SYMBOL(struct curses_table, name)

static struct curses_table {
	CURSES_SYMBOLS(DYNLIB_MEMBER)
} nc;

#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"

enum {
	ESCAPE_WAIT_MS = 50,
	CODE_PASTE_START = KEY_MAX + 1000,
	CODE_PASTE_END,
	NO_COLOUR = -1,
	PALETTE = 256,
};

static bool is_open, has_colour;

struct pen {
	attr_t attributes;
	int colours[2]; /* of the text, and behind it */
};

static void put(const char *text)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it only calls write */
	fs_write_fd(STDOUT_FILENO, text, strlen(text));
}

void display_leave(void)
{
	put(PASTE_OFF);
	nc.endwin();
}

void display_return(void)
{
	put(PASTE_ON);
	nc.clearok(*nc.stdscr, true);
	nc.wrefresh(*nc.stdscr);
	nc.flushinp();
}

void display_suspend(void)
{
	display_leave();
	raise(SIGSTOP);
	display_return();
}

void display_close(void)
{
	if (is_open)
		display_leave();
	is_open = false;
}

static void on_crash(int number)
{
	display_close();
	signal(number, SIG_DFL);
	raise(number);
}

int display_open(struct error *err)
{
	static const struct dynlib_symbol symbols[] = { CURSES_SYMBOLS(CURSES_SYMBOL) };

	setlocale(LC_CTYPE, "C.UTF-8");
	if (dynlib_load(NCURSES_SONAME, symbols, ARRAY_LEN(symbols), &nc, err) < 0)
		return -1;
	is_open = nc.newterm(NULL, stdout, stdin) != NULL;
	if (!is_open || !nc.tigetstr("cup"))
		return err_set(err,
			       "the board cannot draw on a terminal of type '%s': set TERM, as to "
			       "xterm-256color",
			       str_or(getenv("TERM"), ""));
	signal(SIGABRT, on_crash);
	signal(SIGSEGV, on_crash);
	nc.raw();
	nc.noecho();
	nc.nonl();
	nc.curs_set(0);
	nc.keypad(*nc.stdscr, true);
	nc.nodelay(*nc.stdscr, true);
	nc.set_escdelay(ESCAPE_WAIT_MS);
	nc.define_key("\033[200~", CODE_PASTE_START);
	nc.define_key("\033[201~", CODE_PASTE_END);
	has_colour = *output_style(STYLE_PLAIN) && nc.start_color() == OK &&
		     nc.use_default_colors() == OK;
	put(PASTE_ON);
	return 0;
}

struct frame display_start_frame(void)
{
	struct frame frame = { 0 };

	output_terminal_size(STDOUT_FILENO, &frame.width, &frame.height);
	if (nc.is_term_resized((int)frame.height, (int)frame.width)) {
		nc.resize_term((int)frame.height, (int)frame.width);
		nc.clearok(*nc.stdscr, true);
	}
	return frame;
}

/* The palette's entries from 16 on are a cube of six steps of red, green and blue. */
static int nearest_in_cube(const int rgb[3])
{
	int index = 0;

	for (int i = 0; i < 3; i++)
		index = index * 6 +
			(MIN(rgb[i], 255) < 115 ? rgb[i] >= 48 : (MIN(rgb[i], 255) - 35) / 40);
	return 16 + index;
}

static int nearest_available(int colour)
{
	if (colour < *nc.COLORS && (*nc.COLORS <= PALETTE || colour < 8))
		return colour;
	if (colour < 16)
		return colour % 8;
	int cube = colour - 16;
	int basic = (cube / 36 > 2) | (cube / 6 % 6 > 2) << 1 | (cube % 6 > 2) << 2;
	return cube < 216 && basic && basic != COLOR_WHITE ? basic : NO_COLOUR;
}

static void follow_sgr(struct pen *pen, const struct csi *csi)
{
	static const attr_t attributes[] = {
		[1] = A_BOLD, [2] = A_DIM, [4] = A_UNDERLINE, [7] = A_REVERSE
	};

	for (size_t i = 0; i < csi->count; i++) {
		int code = csi->params[i];

		if (!code) {
			*pen = (struct pen){ A_NORMAL, { NO_COLOUR, NO_COLOUR } };
		} else if (code < (int)ARRAY_LEN(attributes)) {
			pen->attributes |= attributes[code];
		} else if (code >= 30 && code <= 37) {
			pen->colours[0] = code - 30;
		} else if ((code == 38 || code == 48) && i + 2 < csi->count) {
			bool is_rgb = csi->params[i + 1] == 2 && i + 4 < csi->count;

			pen->colours[code == 48] =
				nearest_available(is_rgb ? nearest_in_cube(&csi->params[i + 2])
							 : csi->params[i + 2] % PALETTE);
			i += is_rgb ? 4 : 2;
		}
	}
}

/* Takes what it draws out of `text`, and out of *room. */
static void draw_run(struct buf *text, const struct pen *pen, size_t *room)
{
	auto_free char *printable = text_printable(buf_str(text));
	int pair = has_colour ? MAX(nc.alloc_pair(pen->colours[0], pen->colours[1]), 0) : 0;
	mbstate_t state = { 0 };
	wchar_t wide = 0;

	buf_truncate(text, 0);
	nc.wattr_set(*nc.stdscr, pen->attributes, 0, &pair);
	for (const char *at = printable; *at && *room;) {
		size_t len = mbrtowc(&wide, at, MB_CUR_MAX, &state);
		int width = wcwidth(wide);

		if (len > MB_CUR_MAX || (size_t)MAX(width, 1) > *room) {
			*room = 0;
			return;
		}
		nc.waddnwstr(*nc.stdscr, width < 0 ? L"?" : &wide, 1);
		*room -= (size_t)(width < 0 ? 1 : width);
		at += len;
	}
}

static void draw_line(const char *line, size_t room, bool is_highlighted)
{
	struct pen pen = { is_highlighted ? A_REVERSE : A_NORMAL, { NO_COLOUR, NO_COLOUR } };
	struct escape scanner = { 0 };
	auto_buf text = { 0 };

	for (; *line && room; line++) {
		enum escape_token token = escape_step(&scanner, *line);

		if (token == ESCAPE_TEXT && *line == '\t') {
			buf_add_str(&text, "    ");
		} else if (token == ESCAPE_TEXT) {
			buf_add_char(&text, *line);
		} else if (token == ESCAPE_CSI && *line == 'm' && !is_highlighted) {
			struct csi csi = escape_csi(&scanner);

			draw_run(&text, &pen, &room);
			follow_sgr(&pen, &csi);
		}
	}
	if (is_highlighted)
		buf_format(&text, "%*s", (int)room, "");
	draw_run(&text, &pen, &room);
}

void display_draw(const struct frame *frame)
{
	nc.werase(*nc.stdscr);
	for (size_t i = 0; i < frame->lines.len && i < frame->height; i++) {
		nc.wmove(*nc.stdscr, (int)i, 0);
		draw_line(frame->lines.items[i], frame->width, i + 1 == frame->highlighted);
	}
	nc.wrefresh(*nc.stdscr);
}

void display_ring(void)
{
	put("\a");
}

int display_read_key(void)
{
	static const struct {
		wint_t code;
		int key;
	} known[] = {
		{ KEY_UP, DISPLAY_UP },
		{ KEY_DOWN, DISPLAY_DOWN },
		{ KEY_LEFT, DISPLAY_LEFT },
		{ KEY_RIGHT, DISPLAY_RIGHT },
		{ KEY_PPAGE, DISPLAY_PAGE_UP },
		{ KEY_NPAGE, DISPLAY_PAGE_DOWN },
		{ KEY_HOME, DISPLAY_HOME },
		{ KEY_END, DISPLAY_END },
		{ KEY_BACKSPACE, DISPLAY_BACKSPACE },
		{ KEY_ENTER, '\r' },
		{ CODE_PASTE_START, DISPLAY_PASTE_START },
		{ CODE_PASTE_END, DISPLAY_PASTE_END },
	};
	wint_t code = 0;
	int kind = nc.wget_wch(*nc.stdscr, &code);

	if (kind != KEY_CODE_YES)
		return kind == ERR ? DISPLAY_NO_KEY
				   : (code == '\b' ? DISPLAY_BACKSPACE : (int)code);
	for (size_t i = 0; i < ARRAY_LEN(known); i++)
		if (known[i].code == code)
			return known[i].key;
	return DISPLAY_OTHER_KEY;
}

void frame_free(struct frame *frame)
{
	strv_free(&frame->lines);
}
