/* What is remembered of a program's output, to show to a terminal that has missed it. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "sessions/terminal/escape.h"

/* The modes that a program has set in its terminal. All zero is a fresh terminal. */

enum { MODES_KEYBOARD_DEPTH = 8 };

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

void modes_leave(const struct modes *modes, struct buf *out);

enum { REPLAY_MAX_BYTES = 128 * 1024 };

/* Start it zeroed. */
struct replay {
	struct escape scanner;
	struct modes modes;
	/* Only what draws, since the answer to a replayed query would be typed in. */
	struct buf recent;
};

/* `answers`, if given, gets what a terminal would say to the questions that programs wait on. */
void replay_add(struct replay *replay, const char *bytes, size_t len, struct buf *answers);
/* Append what sets up a fresh terminal for the output that comes next. */
void replay_write(const struct replay *replay, struct buf *out);
void replay_free(struct replay *replay);
