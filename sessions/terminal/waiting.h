/*
 * Says on a terminal that the supervisor is taking long, before a command starts or after it has
 * ended. Unlike a progress line, it spares what the command has left on the cursor's line.
 */
#pragma once

#include <poll.h>
#include <stddef.h>

/* As poll without a timeout. A long wait shows `text` on standard error, for as long as it lasts.
 */
int waiting_poll(struct pollfd *fds, size_t count, const char *text);
