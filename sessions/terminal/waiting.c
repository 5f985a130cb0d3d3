#include "sessions/terminal/waiting.h"

#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fs.h"
#include "base/str.h"

#define ERASE_RIGHT "\033[K"

enum { PATIENCE_MS = 500 };

int waiting_poll(struct pollfd *fds, size_t count, const char *text)
{
	int ready = poll(fds, count, PATIENCE_MS);
	auto_buf shown = { 0 };

	if (ready)
		return ready;
	if (tcgetpgrp(STDERR_FILENO) != getpgrp() || str_eq(getenv("TERM"), "dumb"))
		return poll(fds, count, -1);
	buf_add_str(&shown, text);
	for (size_t i = strlen(text); i; i--)
		buf_add_char(&shown, '\b');
	fs_write_fd(STDERR_FILENO, shown.data, shown.len);
	ready = poll(fds, count, -1);
	fs_write_fd(STDERR_FILENO, ERASE_RIGHT, strlen(ERASE_RIGHT));
	return ready;
}
