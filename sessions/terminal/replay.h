/* What is remembered of a program's output, to show to a terminal that has missed it. */
#pragma once

#include "sessions/terminal/modes.h"

enum {
	REPLAY_MAX_BYTES = 128 * 1024
};

/* Start it zeroed. */
struct replay {
	struct escape scanner;
	struct modes modes;
	/* Only what draws: a question, asked again, would have its answer typed into the program.
	 */
	struct buf recent;
};

/* `answers`, if given, gets what a terminal would say to the questions that programs wait on. */
void replay_add(struct replay *replay, const char *bytes, size_t len, struct buf *answers);
/* Append what sets up a fresh terminal for the output that comes next. */
void replay_write(const struct replay *replay, struct buf *out);
void replay_free(struct replay *replay);
