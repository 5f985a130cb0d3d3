/* Finds the control sequences in a terminal's byte stream, however that is cut into pieces. */
#pragma once

#include "base/buf.h"
#include "base/mem.h"

enum escape_token {
	ESCAPE_NOTHING, /* part of a sequence that is unfinished, too long, or a string */
	ESCAPE_TEXT,    /* the byte stands for itself */
	ESCAPE_SHORT,   /* it ends a sequence that is no CSI, such as ESC 7 */
	ESCAPE_CSI,
};

enum escape_state {
	ESCAPE_IN_TEXT,
	ESCAPE_IN_SHORT,
	ESCAPE_IN_CSI,
	ESCAPE_IN_STRING, /* OSC, DCS and their kin */
};

enum {
	ESCAPE_MAX_BYTES = 96,
	ESCAPE_MAX_PARAMS = 16,
};

/* Start it zeroed. After a sequence's token, `bytes` is the whole of it. */
struct escape {
	enum escape_state state;
	size_t len;
	char bytes[ESCAPE_MAX_BYTES];
};

struct csi {
	char prefix;       /* one of "<=>?", or 0 */
	char intermediate; /* or 0 */
	char final;
	size_t count;
	int params[ESCAPE_MAX_PARAMS]; /* 0 where left out; what follows a colon is dropped */
};

enum escape_token escape_step(struct escape *scanner, char byte);
/* Only right after ESCAPE_CSI. */
struct csi escape_csi(const struct escape *scanner);
/* The length without a last character whose end has not arrived. */
size_t escape_whole_characters(const struct buf *text);

/* Turns a program's output into lines of text that cannot control the terminal that shows them. */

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
