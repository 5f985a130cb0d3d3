/*
 * The head of an HTTP/1 request from an untrusted peer. Whatever two parsers might read differently
 * is refused: bare line feeds, folded lines, control characters, and an ambiguous length or host.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

enum {
	HEAD_MAX_SIZE = 64 * 1024,
	HEAD_MAX_FIELDS = 200,
	HEAD_TIMEOUT_MS = 30 * 1000,
};

struct head_field {
	char *name;
	char *value; /* without white space at its ends */
};

struct head {
	char *method;
	char *target;
	int minor_version;
	struct {
		struct head_field *items;
		size_t len, cap;
	} fields;
	bool chunked;
	int64_t content_length; /* 0 if none is given */
};

/* Exactly one head, with its empty line. Makes no system call. Free `head` after a failure too. */
int head_parse(const char *bytes, size_t len, struct head *head, struct error *err);

/*
 * Read and parse one by the deadline (on clock_ms). The body stays unread in the socket.
 * err->errnum is EMSGSIZE for a head that is too large, ETIMEDOUT, or ECONNRESET if the peer left.
 */
int head_read(int socket, int64_t deadline, struct head *head, struct error *err);
/* The same without the parsing, which suits a reply too. */
int head_read_bytes(int socket, int64_t deadline, struct buf *bytes, struct error *err);

/* The status at the start of a reply, or 0 if it is no HTTP/1. */
int head_reply_status(const char *reply);

/* The first field of that name, in any letter case, or NULL. */
const char *head_get(const struct head *head, const char *name);
/* Whether the server would repeat the request, with any secret that is added on the way. */
bool head_asks_for_echo(const struct head *head);
/* Whether a field concerns only this connection, and so is not passed on. */
bool head_is_hop_field(const char *name);

void head_free(struct head *head);

/* The framing of a chunked HTTP body from an untrusted peer. Deadlines are on clock_ms. */
/* The size on a chunk's first line, with its CRLF. Skips extensions. Makes no system call. */
bool chunk_parse_size(const char *line, int64_t *size);
/* Read and parse that line. The chunk's bytes stay unread in the socket. */
bool chunk_read_size(int socket, int64_t deadline, int64_t *size);
/* Read the CRLF that follows a chunk's bytes. */
bool chunk_read_end(int socket, int64_t deadline);
