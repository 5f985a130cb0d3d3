#include "sandbox/net/pipe.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"

enum {
	BUFFER_SIZE = 256 * 1024,
	KEEPALIVE_IDLE_SECONDS = 60,
};

struct direction {
	int from, to;
};

void pipe_tune(int socket)
{
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
	setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){ KEEPALIVE_IDLE_SECONDS },
		   sizeof(int));
}

int pipe_wait(int from, int to)
{
	struct pollfd fds[] = { { .fd = from, .events = POLLIN }, { .fd = to } };

	return TEMP_FAILURE_RETRY(poll(fds, ARRAY_LEN(fds), -1)) < 0 || fds[1].revents ? -1 : 0;
}

int pipe_copy(int from, int to, int64_t count)
{
	size_t size = count < BUFFER_SIZE ? (size_t)count : BUFFER_SIZE;
	auto_free char *buffer = count > 0 ? mem_resize(NULL, size, 1) : NULL;

	while (count > 0) {
		if (pipe_wait(from, to) < 0)
			return -1;
		ssize_t got = TEMP_FAILURE_RETRY(
			read(from, buffer, count < (int64_t)size ? (size_t)count : size));
		if (got <= 0 || fs_write_fd(to, buffer, (size_t)got) < 0)
			return -1;
		count -= got;
	}
	return 0;
}

static void *flow(void *argument)
{
	const struct direction *direction = argument;

	pipe_copy(direction->from, direction->to, PIPE_TO_THE_END);
	shutdown(direction->to, SHUT_WR);
	return NULL;
}

void pipe_join(int a, int b)
{
	struct direction there = { a, b };
	struct direction back = { b, a };
	pthread_t thread;

	pipe_tune(a);
	pipe_tune(b);
	if (pthread_create(&thread, NULL, flow, &there) != 0)
		return;
	flow(&back);
	pthread_join(thread, NULL);
}
