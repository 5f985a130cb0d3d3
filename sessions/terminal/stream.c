#include "sessions/terminal/stream.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	/* The most that a pipe or a terminal can hold, by default. */
	BACKLOG_LIMIT = 1024 * 1024
};

bool stream_is_open(const struct stream *stream)
{
	return stream->from >= 0;
}

struct pollfd stream_wait(const struct stream *stream)
{
	if (stream->pending.len)
		return (struct pollfd){ .fd = stream->to, .events = POLLOUT };
	return (struct pollfd){ .fd = stream->from, .events = POLLIN };
}

bool stream_has_data(const struct stream *stream)
{
	struct pollfd source = { .fd = stream->from, .events = POLLIN };

	return stream->pending.len || (poll(&source, 1, 0) > 0 && (source.revents & POLLIN));
}

static void fill(struct stream *stream)
{
	/*
	 * The user's streams are shared with other processes, so they must stay blocking. A pipe
	 * that polls as writable takes this much without waiting.
	 */
	char chunk[PIPE_BUF];
	ssize_t got = read(stream->from, chunk, sizeof(chunk));

	if (got > 0) {
		if (stream->tap)
			stream->tap->see(stream->tap, chunk, (size_t)got);
		buf_add(&stream->pending, chunk, (size_t)got);
		stream->allowance -= MIN(stream->allowance, (size_t)got);
	} else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
		stream_free(stream);
	}
}

static void flush(struct stream *stream)
{
	ssize_t put = write(stream->to, stream->pending.data, stream->pending.len);

	if (put >= 0) {
		buf_drop_front(&stream->pending, (size_t)put);
	} else if (errno != EAGAIN && errno != EINTR) {
		/* Closing the source passes a broken pipe on to the writer. */
		stream->errnum = errno;
		stream_free(stream);
	}
}

static void end_if_finished(struct stream *stream)
{
	if (stream->finishing && !stream->pending.len &&
	    (!stream->allowance || !stream_has_data(stream)))
		stream_free(stream);
}

void stream_step(struct stream *stream)
{
	if (stream->pending.len)
		flush(stream);
	else
		fill(stream);
	end_if_finished(stream);
}

void stream_finish(struct stream *stream)
{
	stream->finishing = true;
	stream->allowance = BACKLOG_LIMIT;
	end_if_finished(stream);
}

void stream_free(struct stream *stream)
{
	fd_close(&stream->from);
	fd_close(&stream->to);
	buf_free(&stream->pending);
}
