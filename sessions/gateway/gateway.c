#include "sessions/gateway/gateway.h"

#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"

enum { OUT_OF_DESCRIPTORS_PAUSE_MS = 100 };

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

static int network_of(int socket, uint64_t *network, struct error *err)
{
	socklen_t len = sizeof(*network);

	if (getsockopt(socket, SOL_SOCKET, SO_NETNS_COOKIE, network, &len) < 0)
		return err_sys(err, "cannot tell a socket's network, which needs Linux 5.14");
	return 0;
}

static int extend(struct listener *listener, const struct sandbox *second,
		  struct extensions *extensions, struct error *err)
{
	struct sockaddr_storage address = { 0 };
	socklen_t len = sizeof(address);

	if (getsockname(listener->socket, (struct sockaddr *)&address, &len) < 0)
		return err_sys(err, "cannot find a port of the gateway");
	auto_close int socket = sandbox_socket(second, address.ss_family, err);
	if (socket < 0)
		return -1;
	if (bind(socket, (struct sockaddr *)&address, len) < 0 || listen(socket, SOMAXCONN) < 0 ||
	    fcntl(socket, F_SETFL, O_NONBLOCK) < 0)
		return err_sys(err, "cannot offer a port of the gateway");
	*VEC_PUSH(extensions) = (struct extension){ fd_steal(&socket), listener };
	return 0;
}

int extensions_open(const struct gateway *gateway, const struct sandbox *second,
		    struct extensions *extensions, struct error *err)
{
	auto_close int sample = sandbox_socket(gateway->sandbox, AF_INET, err);
	uint64_t inside = 0;

	if (sample < 0 || network_of(sample, &inside, err) < 0)
		return -1;
	VEC_EACH(listener, &gateway->listeners) {
		uint64_t network = 0;

		if (network_of((*listener)->socket, &network, err) < 0 ||
		    (network == inside && extend(*listener, second, extensions, err) < 0))
			return -1;
	}
	return 0;
}

void extensions_free(struct extensions *extensions)
{
	VEC_EACH(extension, extensions)
		fd_close(&extension->socket);
	VEC_FREE(extensions);
}
