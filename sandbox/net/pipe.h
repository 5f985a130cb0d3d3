/* Moving bytes between connected, blocking sockets. The process must ignore SIGPIPE. */
#pragma once

#include <stdint.h>

#define PIPE_TO_THE_END INT64_MAX

/* Send small writes at once, and notice a peer that has vanished. */
void pipe_tune(int socket);
/* Until `from` can be read. Fails if `to` breaks first, since nobody is left to read for. */
int pipe_wait(int from, int to);
/* Copy `count` bytes. Fails if either side ends sooner. */
int pipe_copy(int from, int to, int64_t count);
/* Copy both ways until both have ended. Each end is passed on, and leaves the other way open. */
void pipe_join(int a, int b);
