/* Takes one known text out of a stream that arrives in pieces, and leaves every other byte. */
#pragma once

#include "base/buf.h"

/* Start it zeroed, but for `unwanted`. */
struct sieve {
	const char *unwanted;
	bool found;
	struct buf held; /* may be the start of it; at the end of the stream, it was not */
};

/* Append to `out` all that can be passed on now. */
void sieve_feed(struct sieve *sieve, const void *bytes, size_t len, struct buf *out);
void sieve_free(struct sieve *sieve);
