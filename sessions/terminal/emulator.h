/*
 * A terminal without a window, on libvterm. It reads what an agent prints, so it is a process of
 * its own, which can do nothing but answer on its standard input. screen.h is its client.
 */
#pragma once

#include "base/error.h"

/* The hidden command that calls emulator_serve. */
#define EMULATOR_COMMAND "__emulate"

enum emulator_message {
	EMULATOR_RESIZE = 1, /* rows and columns */
	EMULATOR_FEED,       /* output */
	EMULATOR_TRANSCRIBE, /* from now on, collect the lines that leave the screen */
	/* Each of these is answered with one field for each line. */
	EMULATOR_SHOW,         /* the screen, with its colours as SGR sequences */
	EMULATOR_TAKE_GONE,    /* the lines that were collected */
	EMULATOR_TAKE_SETTLED, /* those, and what is new above the cursor */
	EMULATOR_TAKE_ALL,     /* those, and all that is new on the screen */
};

/* Returns when the client hangs up. */
int emulator_serve(struct error *err);
