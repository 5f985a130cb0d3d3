/* The lasting settings that a program has made in its terminal. All zero is a fresh terminal. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "sessions/terminal/escape.h"

enum {
	MODES_KEYBOARD_DEPTH = 8
};

/* The kitty keyboard protocol's stack of flags. */
struct keyboard_stack {
	size_t depth;
	int flags[MODES_KEYBOARD_DEPTH];
};

struct modes {
	uint32_t changed; /* a bit for each private mode that we know */
	bool on_alternate_screen;
	bool has_application_keypad;
	bool has_scroll_region;
	int cursor_shape;
	int other_keys;                     /* xterm's modifyOtherKeys */
	struct keyboard_stack keyboards[2]; /* by on_alternate_screen */
};

/* Take in what escape_step has just returned. */
void modes_follow(struct modes *modes, const struct escape *scanner, enum escape_token token);
bool modes_take_paste(const struct modes *modes);

/* Append what brings a fresh terminal into these modes, or back out of them. */
void modes_enter(const struct modes *modes, struct buf *out);
void modes_leave(const struct modes *modes, struct buf *out);
