/* Copies one direction of a relay, a step at a time, so that no side can hold up the others. */
#pragma once

#include <poll.h>

#include "base/buf.h"

/* Sees all that a stream reads. */
struct stream_tap {
	void (*see)(struct stream_tap *tap, const char *bytes, size_t len);
};

struct stream {
	int from, to;           /* owned; both -1 once the stream has ended */
	struct stream_tap *tap; /* optional */
	struct buf pending;
	bool finishing;
	size_t allowance; /* what may still be read while finishing */
	int errnum;       /* of a failed write */
};

#define STREAM_CLOSED ((struct stream){ .from = -1, .to = -1 })

bool stream_is_open(const struct stream *stream);
/* What the next step waits for. */
struct pollfd stream_wait(const struct stream *stream);
/* Take that step, once poll has reported on it. */
void stream_step(struct stream *stream);
/* Whether there is anything to copy at this moment. */
bool stream_has_data(const struct stream *stream);
/* End after what has been written so far, even if a background process keeps the source open. */
void stream_finish(struct stream *stream);
void stream_free(struct stream *stream);
