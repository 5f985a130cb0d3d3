/* The framing of a chunked HTTP body from an untrusted peer. Deadlines are on clock_ms. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The size on a chunk's first line, with its CRLF. Skips extensions. Makes no system call. */
bool chunk_parse_size(const char *line, int64_t *size);
/* Read and parse that line. The chunk's bytes stay unread in the socket. */
bool chunk_read_size(int socket, int64_t deadline, int64_t *size);
/* Read the CRLF that follows a chunk's bytes. */
bool chunk_read_end(int socket, int64_t deadline);
