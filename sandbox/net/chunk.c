#include "sandbox/net/chunk.h"

#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "sandbox/net/socket.h"

enum {
	MAX_SIZE_DIGITS = 15,
	MAX_LINE = 4096,
};

bool chunk_parse_size(const char *line, int64_t *size)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	const char *rest = line + digits;

	if (*rest == ';')
		rest += strcspn(rest, "\r\n");
	if (!digits || digits > MAX_SIZE_DIGITS || !str_eq(rest, "\r\n"))
		return false;
	*size = strtoll(line, NULL, 16);
	return true;
}

static bool read_line(int socket, int64_t deadline, struct buf *line)
{
	for (char c = 0; c != '\n'; buf_add_char(line, c))
		if (line->len == MAX_LINE || socket_read(socket, &c, 1, deadline) < 0)
			return false;
	return true;
}

bool chunk_read_size(int socket, int64_t deadline, int64_t *size)
{
	auto_buf line = { 0 };

	return read_line(socket, deadline, &line) && chunk_parse_size(line.data, size);
}

bool chunk_read_end(int socket, int64_t deadline)
{
	auto_buf line = { 0 };

	return read_line(socket, deadline, &line) && str_eq(line.data, "\r\n");
}
