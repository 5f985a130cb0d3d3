#include "sessions/terminal/emulator.h"

#include <errno.h>
#include <locale.h>
#include <seccomp.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <vterm.h>
#include <wchar.h>

#include "base/dynlib.h"
#include "base/str.h"
#include "base/wire.h"
#include "sessions/terminal/escape.h"

/* clang-format off */
#define VTERM_FUNCTIONS(X) \
	X(vterm_new) X(vterm_set_size) X(vterm_set_utf8) X(vterm_input_write) \
	X(vterm_obtain_screen) X(vterm_obtain_state) X(vterm_state_get_cursorpos) \
	X(vterm_screen_reset) X(vterm_screen_get_cell) X(vterm_screen_enable_altscreen) \
	X(vterm_screen_set_callbacks)
/* clang-format on */
#define VTERM_SYMBOL(function) DYNLIB_SYMBOL(struct vterm_table, function)

static struct vterm_table {
	VTERM_FUNCTIONS(DYNLIB_MEMBER)
} vt;

enum {
	MAX_ROWS = 500,
	MAX_COLUMNS = 1000,
	ALTERNATE_SCREEN = 1049,
	SYNCHRONIZED_OUTPUT = 2026,
	CURSOR_VISIBLE = 25,
	ERASE_ALL = 2,
	MAX_CHARACTER = 0x10ffff,
};

struct emulator {
	VTerm *terminal;
	VTermScreen *screen;
	int rows, columns;
	struct escape scanner;
	struct buf accepted; /* output that libvterm has yet to get */
	char last_byte;

	bool transcribes, on_alternate_screen;
	struct strv gone;    /* lines for the client to take */
	struct strv written; /* lines that it has had, and that are still on the screen */
	struct strv frame;   /* the alternate screen, when it was last whole */
};

static void add_colour(struct buf *style, int layer, const VTermColor *colour)
{
	if (colour->type & VTERM_COLOR_DEFAULT_MASK)
		return;
	if (VTERM_COLOR_IS_INDEXED(colour))
		buf_format(style, ";%d8;5;%d", layer, colour->indexed.idx);
	else
		buf_format(style, ";%d8;2;%d;%d;%d", layer, colour->rgb.red, colour->rgb.green,
			   colour->rgb.blue);
}

static void describe_style(const VTermScreenCell *cell, struct buf *style)
{
	buf_truncate(style, 0);
	buf_add_str(style, cell->attrs.bold ? ";1" : "");
	buf_add_str(style, cell->attrs.underline ? ";4" : "");
	buf_add_str(style, cell->attrs.reverse ? ";7" : "");
	add_colour(style, 3, &cell->fg);
	add_colour(style, 4, &cell->bg);
}

static char *describe_line(const VTermScreenCell *cells, int count, bool with_style)
{
	auto_buf line = { 0 };
	auto_buf style = { 0 };
	auto_buf before = { 0 };

	while (count && (!cells[count - 1].chars[0] || cells[count - 1].chars[0] == ' '))
		count--;
	for (int i = 0; i < count; i += MAX(cells[i].width, 1)) {
		if (with_style)
			describe_style(&cells[i], &style);
		if (!str_eq(buf_str(&style), buf_str(&before))) {
			buf_format(&line, "\033[0%sm", style.data);
			buf_truncate(&before, 0);
			buf_add_str(&before, style.data);
		}
		if (!cells[i].chars[0])
			buf_add_char(&line, ' ');
		for (int k = 0; k < VTERM_MAX_CHARS_PER_CELL && cells[i].chars[k] &&
				cells[i].chars[k] <= MAX_CHARACTER;
		     k++)
			buf_format(&line, "%lc", (wint_t)cells[i].chars[k]);
	}
	return buf_steal(&line);
}

static void read_screen(const struct emulator *self, int rows, bool with_style, struct strv *lines)
{
	auto_free VTermScreenCell *cells = mem_resize(NULL, (size_t)self->columns, sizeof(*cells));

	for (VTermPos at = { 0 }; at.row < rows; at.row++) {
		for (at.col = 0; at.col < self->columns; at.col++)
			vt.vterm_screen_get_cell(self->screen, at, &cells[at.col]);
		strv_add_owned(lines, describe_line(cells, self->columns, with_style));
	}
}

static size_t find_line(const struct strv *lines, const char *line)
{
	size_t at = 0;

	while (at < lines->len && !str_eq(lines->items[at], line))
		at++;
	return at;
}

/* A line may have moved since it was written, so it is known by its text. */
static void transcribe(struct emulator *self, const char *line)
{
	struct strv *written = &self->written;
	size_t at = find_line(written, line);

	if (at >= written->len || !written->items) {
		strv_add(&self->gone, line);
		return;
	}
	free(written->items[at]);
	memmove(&written->items[at], &written->items[at + 1],
		(written->len-- - at) * sizeof(char *));
}

static int on_line_scrolled_off(int count, const VTermScreenCell *cells, void *emulator)
{
	auto_free char *line = describe_line(cells, count, false);

	transcribe(emulator, line);
	return 1;
}

static void transcribe_screen(struct emulator *self, int rows)
{
	struct strv lines = { 0 };

	read_screen(self, rows, false, &lines);
	VEC_EACH(line, &lines)
		transcribe(self, *line);
	strv_free(&self->written);
	self->written = lines;
}

/* A full-screen program scrolls by drawing anew. What stood above a line that has moved up is gone.
 */
static void transcribe_frame(struct emulator *self)
{
	const struct strv *old = &self->frame;
	struct strv lines = { 0 };
	size_t moved = 0;

	read_screen(self, self->rows, false, &lines);
	while (moved < old->len &&
	       (!*old->items[moved] || find_line(old, old->items[moved]) < moved ||
		find_line(&lines, old->items[moved]) >= moved))
		moved++;
	for (size_t i = 0; moved < old->len && i < moved; i++)
		if (!strv_has(&lines, old->items[i]))
			transcribe(self, old->items[i]);
	strv_free(&self->frame);
	self->frame = lines;
}

static void flush(struct emulator *self)
{
	size_t len = escape_whole_characters(&self->accepted);

	if (!len)
		return;
	vt.vterm_input_write(self->terminal, self->accepted.data, len);
	buf_drop_front(&self->accepted, len);
}

static void transcribe_before(struct emulator *self, const struct csi *csi)
{
	int mode = csi->prefix == '?' && strchr("hl", csi->final) ? csi->params[0] : 0;

	if (mode == ALTERNATE_SCREEN || (csi->final == 'J' && csi->params[0] == ERASE_ALL)) {
		flush(self);
		transcribe_screen(self, self->rows);
	} else if (self->on_alternate_screen &&
		   (mode == SYNCHRONIZED_OUTPUT || mode == CURSOR_VISIBLE)) {
		flush(self);
		transcribe_frame(self);
	}
	if (mode == ALTERNATE_SCREEN)
		self->on_alternate_screen = csi->final == 'h';
}

/* Some releases of libvterm overrun at a 17th parameter, and hang when told to repeat nothing. */
static void accept_csi(struct emulator *self)
{
	const struct escape *scanner = &self->scanner;
	struct csi csi = escape_csi(scanner);
	size_t separators = 0;

	for (size_t i = 0; i < scanner->len; i++)
		separators += scanner->bytes[i] == ';' || scanner->bytes[i] == ':';
	if (self->transcribes)
		transcribe_before(self, &csi);
	for (int i = 0;
	     csi.final == 'b' && self->last_byte && i < MIN(csi.params[0], self->columns); i++)
		buf_add_char(&self->accepted, self->last_byte);
	if (separators < ESCAPE_MAX_PARAMS && !strchr("bcnt", csi.final) && !csi.intermediate)
		buf_add(&self->accepted, scanner->bytes, scanner->len);
}

static void feed(struct emulator *self, const char *bytes)
{
	for (; *bytes; bytes++) {
		enum escape_token token = escape_step(&self->scanner, *bytes);

		if (token == ESCAPE_TEXT) {
			buf_add_char(&self->accepted, *bytes);
			self->last_byte = (char)(*bytes >= ' ' && *bytes <= '~' ? *bytes : '\0');
		} else if (token == ESCAPE_CSI) {
			accept_csi(self);
		} else if (token == ESCAPE_SHORT && strchr("78DEMc()", self->scanner.bytes[1])) {
			buf_add(&self->accepted, self->scanner.bytes, self->scanner.len);
		}
	}
	flush(self);
}

static void resize(struct emulator *self, const struct wire_message *message)
{
	self->rows = MIN(MAX(wire_number(message, 0), 1), MAX_ROWS);
	self->columns = MIN(MAX(wire_number(message, 1), 2), MAX_COLUMNS);
	if (self->terminal) {
		vt.vterm_set_size(self->terminal, self->rows, self->columns);
		return;
	}
	self->terminal = vt.vterm_new(self->rows, self->columns);
	vt.vterm_set_utf8(self->terminal, 1);
	self->screen = vt.vterm_obtain_screen(self->terminal);
	vt.vterm_screen_enable_altscreen(self->screen, 1);
	vt.vterm_screen_reset(self->screen, 1);
}

static void answer(struct emulator *self, enum emulator_message type)
{
	VTermPos cursor;

	vt.vterm_state_get_cursorpos(vt.vterm_obtain_state(self->terminal), &cursor);
	if (type == EMULATOR_SHOW)
		read_screen(self, self->rows, true, &self->gone);
	else if (type != EMULATOR_TAKE_GONE)
		transcribe_screen(self, type == EMULATOR_TAKE_ALL ? self->rows : cursor.row);
	if (wire_send(STDIN_FILENO, type, strv_argv(&self->gone), NULL, 0, NULL) < 0)
		_exit(1);
	strv_free(&self->gone);
}

static int confine(struct error *err)
{
	static const int allowed[] = { SCMP_SYS(recvmsg), SCMP_SYS(sendmsg),   SCMP_SYS(brk),
				       SCMP_SYS(mmap),    SCMP_SYS(mremap),    SCMP_SYS(munmap),
				       SCMP_SYS(madvise), SCMP_SYS(exit_group) };
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	int result = filter ? 0 : -ENOMEM;

	for (size_t i = 0; i < ARRAY_LEN(allowed) && result == 0; i++)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result < 0 ? err_sys(err, "cannot confine the terminal emulator") : 0;
}

int emulator_serve(struct error *err)
{
	static const struct dynlib_symbol symbols[] = { VTERM_FUNCTIONS(VTERM_SYMBOL) };
	static const VTermScreenCallbacks callbacks = { .sb_pushline = on_line_scrolled_off };
	struct wire_message message = { 0 };
	struct emulator self = { 0 };

	setlocale(LC_CTYPE, "C.UTF-8");
	if (dynlib_load(VTERM_SONAME, symbols, ARRAY_LEN(symbols), &vt, err) < 0 ||
	    confine(err) < 0) {
		wire_send(STDIN_FILENO, 0, ARGV(err->message), NULL, 0, NULL);
		return -1;
	}
	while (wire_receive(STDIN_FILENO, &message, NULL) == 0) {
		if (message.type == EMULATOR_RESIZE || !self.terminal) {
			resize(&self, &message);
		} else if (message.type == EMULATOR_FEED) {
			feed(&self, str_or(*strv_argv(&message.fields), ""));
		} else if (message.type == EMULATOR_TRANSCRIBE) {
			self.transcribes = true;
			vt.vterm_screen_set_callbacks(self.screen, &callbacks, &self);
		} else {
			answer(&self, message.type);
		}
	}
	/* What runs at an ordinary exit would be refused its system calls. */
	_exit(0);
}
