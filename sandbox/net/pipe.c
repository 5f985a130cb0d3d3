#include "sandbox/net/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/fs.h"

enum {
	BUFFER_SIZE = 256 * 1024,
	/* Pipes count against a quota of the user's, so few connections get one. */
	BULK_BYTES = 4 * 1024 * 1024,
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

/* A kernel pipe, through which bytes pass from socket to socket without being copied. */
struct conduit {
	int ends[2];
};

static void conduit_free(struct conduit *conduit)
{
	fd_close(&conduit->ends[0]);
	fd_close(&conduit->ends[1]);
}

/* Where the system refuses, there is none, and copying goes on. */
static void conduit_open(struct conduit *conduit)
{
	if (pipe2(conduit->ends, O_CLOEXEC) == 0 &&
	    fcntl(conduit->ends[1], F_SETPIPE_SZ, BUFFER_SIZE) < 0)
		conduit_free(conduit);
}

/* Each of these two returns how much it moved, and 0 or less at the end. */
static ssize_t move_spliced(const struct conduit *conduit, int from, int to, size_t most)
{
	ssize_t got = TEMP_FAILURE_RETRY(splice(from, NULL, conduit->ends[1], NULL, most, 0));

	for (ssize_t left = got, put = 0; left > 0; left -= put) {
		put = TEMP_FAILURE_RETRY(splice(conduit->ends[0], NULL, to, NULL, (size_t)left, 0));
		if (put <= 0)
			return -1;
	}
	return got;
}

static ssize_t move_copied(char *buffer, int from, int to, size_t most)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(from, buffer, most));

	return got > 0 && fs_write_fd(to, buffer, (size_t)got) < 0 ? -1 : got;
}

int pipe_copy(int from, int to, int64_t count)
{
	auto_free char *buffer =
		count > 0 ? mem_resize(NULL, (size_t)MIN(count, BUFFER_SIZE), 1) : NULL;
	AUTO(conduit) conduit = { { -1, -1 } };

	for (int64_t moved = 0; moved < count;) {
		size_t most = (size_t)MIN(count - moved, BUFFER_SIZE);

		if (pipe_wait(from, to) < 0)
			return -1;
		ssize_t got = conduit.ends[0] < 0 ? move_copied(buffer, from, to, most)
						  : move_spliced(&conduit, from, to, most);
		if (got <= 0)
			return -1;
		if (moved < BULK_BYTES && moved + got >= BULK_BYTES)
			conduit_open(&conduit);
		moved += got;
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
