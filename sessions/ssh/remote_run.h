/* One command on another machine, on our own standard streams. */
#pragma once

#include "base/buf.h"
#include "sessions/ssh/ssh.h"

/* Takes one known text out of a stream that arrives in pieces, and leaves every other byte. */

/* Start it zeroed, but for `unwanted`. */
struct stream_filter {
	const char *unwanted;
	bool found;
	struct buf held; /* may be the start of it; at the end of the stream, it was not */
};

/* Append to `out` all that can be passed on now. */
void stream_filter_feed(struct stream_filter *filter, const void *bytes, size_t len,
			struct buf *out);
void stream_filter_free(struct stream_filter *filter);

/*
 * Gives the command's status, also if that is 255; a failure of ssh is an error. Without
 * `with_input`, our standard input is left for whoever reads it next. The call needs no mark.
 */
int remote_run(const struct ssh_call *call, bool with_input, int *status, struct error *err);
