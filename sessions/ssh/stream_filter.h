/* Takes one known text out of a stream that arrives in pieces, and leaves every other byte. */
#pragma once

#include "base/buf.h"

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
