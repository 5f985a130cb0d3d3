#include "sessions/terminal/replay.h"

#include <string.h>

enum {
	BRACKETED_PASTE = 2004,
	OTHER_KEYS_RESOURCE = 4,
	/* How CSI = u combines its flags with the present ones. */
	FLAGS_ADD = 2,
	FLAGS_REMOVE = 3,
};

static const struct {
	int number;
	bool starts_on;
} private_modes[] = {
	{ BRACKETED_PASTE, false },
	{ 1, false },    /* application cursor keys */
	{ 7, true },     /* wrapping */
	{ 25, true },    /* a visible cursor */
	{ 1000, false }, /* mouse: clicks */
	{ 1002, false }, /* drags */
	{ 1003, false }, /* all movement */
	{ 1004, false }, /* focus reports */
	{ 1005, false }, /* mouse encodings */
	{ 1006, false },
	{ 1015, false },
	{ 1016, false },
	{ 1007, false }, /* the wheel as arrow keys */
	{ 2026, false }, /* synchronized output */
	{ 2031, false }, /* colour scheme reports */
	{ 2048, false }, /* size reports */
};

static void set_private(struct modes *modes, int number, bool on)
{
	if (number == 47 || number == 1047 || number == 1049)
		modes->on_alternate_screen = on;
	for (size_t i = 0; i < ARRAY_LEN(private_modes); i++) {
		if (private_modes[i].number != number)
			continue;
		modes->changed &= ~(1U << i);
		modes->changed |= (uint32_t)(on != private_modes[i].starts_on) << i;
	}
}

static void follow_keyboard(struct keyboard_stack *stack, const struct csi *csi)
{
	int flags = csi->params[0];

	if (csi->prefix == '<') {
		size_t count = flags ? (size_t)flags : 1;

		stack->depth -= count < stack->depth ? count : stack->depth;
		return;
	}
	if (csi->prefix != '>' && csi->prefix != '=')
		return;
	if (!stack->depth || (csi->prefix == '>' && stack->depth < MODES_KEYBOARD_DEPTH))
		stack->flags[stack->depth++] = 0;
	int *top = &stack->flags[stack->depth - 1];
	if (csi->params[1] == FLAGS_ADD)
		*top |= flags;
	else if (csi->params[1] == FLAGS_REMOVE)
		*top &= ~flags;
	else
		*top = flags;
}

static void follow_csi(struct modes *modes, const struct csi *csi)
{
	if (csi->prefix == '?' && (csi->final == 'h' || csi->final == 'l'))
		for (size_t i = 0; i < csi->count; i++)
			set_private(modes, csi->params[i], csi->final == 'h');
	else if (csi->final == 'u')
		follow_keyboard(&modes->keyboards[modes->on_alternate_screen], csi);
	else if (csi->prefix == '>' && csi->final == 'm' && csi->params[0] == OTHER_KEYS_RESOURCE)
		modes->other_keys = csi->params[1];
	else if (csi->intermediate == ' ' && csi->final == 'q')
		modes->cursor_shape = csi->params[0];
	else if (!csi->prefix && !csi->intermediate && csi->final == 'r')
		modes->has_scroll_region = csi->params[0] || csi->params[1];
}

void modes_follow(struct modes *modes, const struct escape *scanner, enum escape_token token)
{
	if (token == ESCAPE_CSI) {
		struct csi csi = escape_csi(scanner);

		follow_csi(modes, &csi);
	} else if (token == ESCAPE_SHORT && scanner->bytes[1] == 'c') {
		*modes = (struct modes){ 0 };
	} else if (token == ESCAPE_SHORT &&
		   (scanner->bytes[1] == '=' || scanner->bytes[1] == '>')) {
		modes->has_application_keypad = scanner->bytes[1] == '=';
	}
}

bool modes_take_paste(const struct modes *modes)
{
	return modes->changed & 1U; /* the first in the table */
}

static void switch_private(const struct modes *modes, bool entering, struct buf *out)
{
	for (size_t i = 0; i < ARRAY_LEN(private_modes); i++)
		if (modes->changed & (1U << i))
			buf_format(out, "\033[?%d%c", private_modes[i].number,
				   entering != private_modes[i].starts_on ? 'h' : 'l');
}

static void push_keyboard(const struct keyboard_stack *stack, struct buf *out)
{
	for (size_t i = 0; i < stack->depth; i++)
		buf_format(out, "\033[>%du", stack->flags[i]);
}

static void pop_keyboard(const struct keyboard_stack *stack, struct buf *out)
{
	if (stack->depth)
		buf_format(out, "\033[<%zuu", stack->depth);
}

/* Append what brings a fresh terminal into these modes, or back out of them. */
static void modes_enter(const struct modes *modes, struct buf *out)
{
	push_keyboard(&modes->keyboards[0], out);
	if (modes->on_alternate_screen) {
		buf_add_str(out, "\033[?1049h\033[H");
		push_keyboard(&modes->keyboards[1], out);
	}
	switch_private(modes, true, out);
	if (modes->has_application_keypad)
		buf_add_str(out, "\033=");
	if (modes->cursor_shape)
		buf_format(out, "\033[%d q", modes->cursor_shape);
	if (modes->other_keys)
		buf_format(out, "\033[>4;%dm", modes->other_keys);
}

void modes_leave(const struct modes *modes, struct buf *out)
{
	/* Resetting the region moves the cursor. */
	if (modes->has_scroll_region)
		buf_add_str(out, "\0337\033[r\0338");
	if (modes->on_alternate_screen) {
		pop_keyboard(&modes->keyboards[1], out);
		buf_add_str(out, "\033[?1049l");
	}
	pop_keyboard(&modes->keyboards[0], out);
	switch_private(modes, false, out);
	if (modes->has_application_keypad)
		buf_add_str(out, "\033>");
	if (modes->cursor_shape)
		buf_add_str(out, "\033[0 q");
	if (modes->other_keys)
		buf_add_str(out, "\033[>4;0m");
}

enum {
	ASK_STATUS = 5,
	ASK_CURSOR = 6,
};

static void take_csi(struct replay *replay, struct buf *answers)
{
	struct csi csi = escape_csi(&replay->scanner);

	if (csi.prefix || csi.intermediate)
		return;
	if (strchr("@ABCDEFGHJKLMPSTX`bdfmrsu", csi.final))
		buf_add(&replay->recent, replay->scanner.bytes, replay->scanner.len);
	else if (answers && csi.final == 'c' && !csi.params[0])
		buf_add_str(answers, "\033[?1;2c");
	else if (answers && csi.final == 'n' && csi.params[0] == ASK_STATUS)
		buf_add_str(answers, "\033[0n");
	else if (answers && csi.final == 'n' && csi.params[0] == ASK_CURSOR)
		buf_add_str(answers, "\033[1;1R");
}

/* Drops the older half, up to a place where no sequence or character is cut. */
static void trim(struct buf *recent)
{
	size_t cut = recent->len - REPLAY_MAX_BYTES / 2;

	while (cut < recent->len && recent->data[cut] != '\n' && recent->data[cut] != '\033')
		cut++;
	buf_drop_front(recent, cut);
}

void replay_add(struct replay *replay, const char *bytes, size_t len, struct buf *answers)
{
	struct escape *scanner = &replay->scanner;

	for (size_t i = 0; i < len; i++) {
		enum escape_token token = escape_step(scanner, bytes[i]);
		bool was_alternate = replay->modes.on_alternate_screen;

		modes_follow(&replay->modes, scanner, token);
		if (was_alternate != replay->modes.on_alternate_screen)
			buf_free(&replay->recent);
		else if (token == ESCAPE_TEXT && bytes[i] != '\a' && bytes[i] != '\005')
			buf_add_char(&replay->recent, bytes[i]);
		else if (token == ESCAPE_SHORT && strchr("78DEM()", scanner->bytes[1]))
			buf_add(&replay->recent, scanner->bytes, scanner->len);
		else if (token == ESCAPE_CSI)
			take_csi(replay, answers);
	}
	if (replay->recent.len > REPLAY_MAX_BYTES)
		trim(&replay->recent);
}

void replay_write(const struct replay *replay, struct buf *out)
{
	const struct escape *scanner = &replay->scanner;

	modes_enter(&replay->modes, out);
	if (replay->recent.len)
		buf_add(out, replay->recent.data, replay->recent.len);
	/* The rest of this one is still to come. */
	if ((scanner->state == ESCAPE_IN_SHORT || scanner->state == ESCAPE_IN_CSI) &&
	    scanner->len <= ESCAPE_MAX_BYTES)
		buf_add(out, scanner->bytes, scanner->len);
}

void replay_free(struct replay *replay)
{
	buf_free(&replay->recent);
}
