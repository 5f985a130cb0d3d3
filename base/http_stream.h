/* One HTTP request of any method, whose body and reply flow through callbacks. */
#pragma once

#include <sys/types.h>

#include "base/http.h"

enum {
	HTTP_LENGTH_UNKNOWN = -1,
	HTTP_STREAM_SILENCE_SECONDS = 10 * 60,
};

/* Embed it in a struct of your own. A callback that returns -1 or false ends the request. */
struct http_stream {
	const char *method;
	const char *url;
	const char *const *headers; /* each "Name: value"; never put in an error */
	int64_t body_length;        /* 0 for no body, or HTTP_LENGTH_UNKNOWN */

	/* Up to `size` bytes of the request's body; 0 at its end. */
	ssize_t (*read)(struct http_stream *self, char *into, size_t size);
	/* Once, with the status and headers, and then with each piece of the decompressed body. */
	bool (*begin)(struct http_stream *self, const struct http_reply *reply);
	bool (*write)(struct http_stream *self, const char *bytes, size_t len);
	/* About once a second at least. */
	bool (*is_wanted)(struct http_stream *self);
};

/* Follows no redirect, and has no deadline but for silence. Any status is success. */
int http_stream_run(struct http_stream *stream, struct error *err);
