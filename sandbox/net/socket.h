/* Stream sockets, with deadlines on clock_ms. What returns -1 without an error sets errno. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* As recv, but ETIMEDOUT at the deadline. */
ssize_t socket_receive(int socket, void *bytes, size_t len, int flags, int64_t deadline);
/* Exactly `len` bytes. An early end is ECONNRESET. */
int socket_read(int socket, void *bytes, size_t len, int64_t deadline);
int socket_write(int socket, const void *bytes, size_t len, int64_t deadline);
/*
 * After a last reply: stop sending, and discard what still comes for a moment. Closing with unread
 * input resets the connection, and the peer may then never see the reply.
 */
void socket_linger(int socket);
