#include "sessions/gateway/gateway.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/path.h"

enum {
	OUT_OF_DESCRIPTORS_PAUSE_MS = 100
};

struct call {
	struct gateway *gateway;
	struct listener *listener;
	int connection;
};

char *gateway_folder(const struct workspace *space)
{
	return path_join(space->dir, "gateway");
}

void gateway_add(struct gateway *gateway, struct listener *listener)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are meant to be pointers */
	*VEC_PUSH(&gateway->listeners) = listener;
}

static void *serve_call(void *argument)
{
	auto_free struct call *call = argument;

	call->listener->serve(call->gateway, call->listener, call->connection);
	close(call->connection);
	call->listener->connections--;
	return NULL;
}

void gateway_accept(struct gateway *gateway, struct listener *listener, int socket)
{
	auto_close int connection = accept4(socket, NULL, NULL, SOCK_CLOEXEC);
	auto_free struct call *call = mem_alloc(sizeof(*call));
	pthread_t thread;

	if (connection < 0) {
		if (errno == EMFILE || errno == ENFILE)
			clock_sleep_ms(OUT_OF_DESCRIPTORS_PAUSE_MS);
		return;
	}
	*call = (struct call){ gateway, listener, connection };
	if (++listener->connections <= listener->max_connections &&
	    pthread_create(&thread, NULL, serve_call, call) == 0) {
		pthread_detach(thread);
		call = NULL;
		fd_steal(&connection);
		return;
	}
	listener->connections--;
	if (listener->turn_away)
		listener->turn_away(listener, connection);
}
