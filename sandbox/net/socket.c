#include "sandbox/net/socket.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"

enum {
	LINGER_MS = 2000,
	DISCARD_SIZE = 16 * 1024,
};

/* Until poll reports one of `events`, or a fault. */
static int await(int socket, short events, int64_t deadline)
{
	struct pollfd watched = { .fd = socket, .events = events };

	for (int64_t left; (left = deadline - clock_ms()) > 0;) {
		int ready = poll(&watched, 1, left > INT_MAX ? INT_MAX : (int)left);

		if (ready > 0)
			return 0;
		if (ready < 0 && errno != EINTR)
			return -1;
	}
	errno = ETIMEDOUT;
	return -1;
}

ssize_t socket_receive(int socket, void *bytes, size_t len, int flags, int64_t deadline)
{
	while (await(socket, POLLIN, deadline) == 0) {
		ssize_t got = recv(socket, bytes, len, flags | MSG_DONTWAIT);

		if (got >= 0 || (errno != EAGAIN && errno != EINTR))
			return got;
	}
	return -1;
}

int socket_read(int socket, void *bytes, size_t len, int64_t deadline)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = socket_receive(socket, (char *)bytes + done, len - done, 0, deadline);

		if (got == 0)
			errno = ECONNRESET;
		if (got <= 0)
			return -1;
		done += (size_t)got;
	}
	return 0;
}

int socket_write(int socket, const void *bytes, size_t len, int64_t deadline)
{
	for (size_t done = 0; done < len;) {
		ssize_t sent = send(socket, (const char *)bytes + done, len - done,
				    MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent >= 0)
			done += (size_t)sent;
		else if ((errno != EAGAIN && errno != EINTR) ||
			 await(socket, POLLOUT, deadline) < 0)
			return -1;
	}
	return 0;
}

void socket_linger(int socket)
{
	int64_t deadline = clock_ms() + LINGER_MS;
	char discarded[DISCARD_SIZE];

	shutdown(socket, SHUT_WR);
	while (socket_receive(socket, discarded, sizeof(discarded), 0, deadline) > 0)
		continue;
}
