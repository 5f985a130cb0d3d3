/*
 * Turns a log into lines that a person can read. Output that only runs on keeps its lines as they
 * are. From where a run first moves its cursor up, or to a place, its lines are those that a
 * terminal would have shown.
 */
#pragma once

#include "sessions/terminal/escape.h"
#include "sessions/terminal/log.h"
#include "sessions/terminal/screen.h"

/* Start it zeroed. */
struct readable {
	struct strip_escapes stripper;
	struct escape scanner;
	bool is_emulating;
	struct screen screen;
	bool owes_blank, has_text;
};

/* `mark` is the reader's, and is reset. */
int readable_add(struct readable *readable, struct log_mark *mark, const char *bytes, size_t len,
		 struct buf *out, struct error *err);
/* Add what is still on the screen: all of it, or what is above the cursor of a run that goes on. */
int readable_flush(struct readable *readable, bool has_ended, struct buf *out, struct error *err);
void readable_free(struct readable *readable);
