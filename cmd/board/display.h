/* The board's terminal, on ncurses: whole frames out, keys in. There is one at most. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* Any other key is its character. */
enum display_key {
	DISPLAY_NO_KEY = -1,
	DISPLAY_ESCAPE = 0x1b,
	DISPLAY_BACKSPACE = 0x7f,
	DISPLAY_UP = 0x110000,
	DISPLAY_DOWN,
	DISPLAY_LEFT,
	DISPLAY_RIGHT,
	DISPLAY_PAGE_UP,
	DISPLAY_PAGE_DOWN,
	DISPLAY_HOME,
	DISPLAY_END,
	DISPLAY_PASTE_START,
	DISPLAY_PASTE_END,
	DISPLAY_OTHER_KEY,
};

#define CONTROL(letter) ((letter)&0x1f)

struct frame {
	size_t width, height;
	struct strv lines;  /* any text. Of control sequences only colours count, and what does not
			       fit is cut */
	size_t highlighted; /* a line's number, from 1; or 0 */
};

int display_open(struct error *err);
void display_close(void);
/* Give the terminal to another program, and take it back. */
void display_leave(void);
void display_return(void);
/* As Ctrl-Z does. Returns after `fg`. */
void display_suspend(void);

/* An empty frame of the terminal's present size. */
struct frame display_start_frame(void);
void display_draw(const struct frame *frame);
void display_ring(void);
/* Does not wait. */
int display_read_key(void);
void frame_free(struct frame *frame);
