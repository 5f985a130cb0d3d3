/* The supervisor's line to an attached terminal. Nothing here ever waits for it. */
#pragma once

#include "sessions/terminal/replay.h"

struct viewer {
	int socket; /* -1 while nobody is attached */
	struct buf backlog;
	bool is_behind;     /* the backlog is full, so output is being skipped */
	struct modes modes; /* in which the backlog then leaves the terminal */
};

/* Returns the client's end of the line, on which `replay` arrives first, or -1 with errno set. */
int viewer_open(struct viewer *viewer, const struct replay *replay);
/* `replay` has taken in these bytes already. */
void viewer_show(struct viewer *viewer, const struct replay *replay, const char *bytes, size_t len);
/* Send what fits. Returns whether the viewer has just rejoined after skipping output. */
bool viewer_flush(struct viewer *viewer, const struct replay *replay);
/* Hang up. Returns a file with what had not been sent, or -1 if that is nothing. */
int viewer_finish(struct viewer *viewer, const struct replay *replay);
void viewer_free(struct viewer *viewer);
