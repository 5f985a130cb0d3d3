/* Turns a program's output into lines of text that cannot control the terminal that shows them. */
#pragma once

#include "base/buf.h"
#include "sessions/terminal/escape.h"

/* Start it zeroed. */
struct strip_escapes {
	struct escape scanner;
	bool is_in_line;
	bool has_moved;  /* the cursor has, so further text belongs on a new line */
	struct buf text; /* between calls, the start of a character */
};

void strip_escapes_add(struct strip_escapes *stripper, const char *bytes, size_t len,
		       struct buf *out);
/* Append what was held back, and end the last line. */
void strip_escapes_finish(struct strip_escapes *stripper, struct buf *out);
void strip_escapes_free(struct strip_escapes *stripper);
