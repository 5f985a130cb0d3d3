/* Takes over the terminal of standard input and standard error: whole frames out, keys in. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "base/error.h"
#include "base/strv.h"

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

int screen_open(struct screen *screen, struct error *err);
void screen_free(struct screen *screen);

/* Replace all that is shown. The caller makes the lines printable, and makes them fit. */
void screen_draw(const struct screen *screen, const struct strv *lines);
/* Waits. A terminal that has gone away gives KEY_INTERRUPT. */
int screen_read_key(struct screen *screen);
