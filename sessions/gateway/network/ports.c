#include "sessions/gateway/network/ports.h"

#include <sys/socket.h>

#include "base/str.h"
#include "sandbox/net/address.h"
#include "sandbox/net/pipe.h"
#include "sessions/gateway/audit.h"

struct forwarder {
	struct listener listener;
	int port; /* on the other side */
	port_guard *guard;
};

static struct sockaddr_in loopback(int port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)port),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

/* Port 0 becomes a free one. */
static int listen_on(int socket, int *port)
{
	struct sockaddr_in address = loopback(*port);
	socklen_t size = sizeof(address);

	if (setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(socket, (struct sockaddr *)&address, size) < 0 || listen(socket, SOMAXCONN) < 0 ||
	    getsockname(socket, (struct sockaddr *)&address, &size) < 0)
		return -1;
	*port = ntohs(address.sin_port);
	return 0;
}

int ports_listen_inside(const struct gateway *gateway, int port, struct error *err)
{
	auto_close int socket = sandbox_socket(gateway->sandbox, AF_INET, err);

	if (socket < 0)
		return -1;
	if (listen_on(socket, &port) < 0)
		return err_sys(err, "cannot listen on port %d inside the sandbox", port);
	return fd_steal(&socket);
}

static int connect_inside(const struct gateway *gateway, const void *address, socklen_t size)
{
	const struct sockaddr *to = address;
	auto_close int socket = sandbox_socket(gateway->sandbox, to->sa_family, NULL);

	return socket < 0 || connect(socket, to, size) < 0 ? -1 : fd_steal(&socket);
}

/* A server that was told "localhost" may have taken either address. */
static void serve_inward(struct gateway *gateway, struct listener *self, int connection)
{
	struct sockaddr_in ipv4 = loopback(CONTAINER_OF(self, struct forwarder, listener)->port);
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6,
				     .sin6_port = ipv4.sin_port,
				     .sin6_addr = in6addr_loopback };
	auto_close int server = connect_inside(gateway, &ipv4, sizeof(ipv4));

	if (server < 0)
		server = connect_inside(gateway, &ipv6, sizeof(ipv6));
	if (server >= 0)
		pipe_join(connection, server);
}

static void serve_outward(struct gateway *gateway, struct listener *self, int connection)
{
	const struct forwarder *forwarder = CONTAINER_OF(self, struct forwarder, listener);
	AUTO(addresses) host = { 0 };

	if (!forwarder->guard(gateway, forwarder->port) ||
	    addresses_resolve("localhost", &host, NULL) < 0)
		return;
	auto_free char *target = str_format("localhost:%d", forwarder->port);
	audit_record(&gateway->session->space, AUDIT_CONNECTION, target, true);
	auto_close int server = addresses_dial(&host, forwarder->port, NULL);
	if (server >= 0)
		pipe_join(connection, server);
}

static struct forwarder *new_forwarder(int socket, int port, port_guard *guard)
{
	struct forwarder *forwarder = mem_alloc(sizeof(*forwarder));

	forwarder->listener.socket = socket;
	forwarder->listener.max_connections = PORT_MAX_CONNECTIONS;
	forwarder->listener.serve = guard ? serve_outward : serve_inward;
	forwarder->port = port;
	forwarder->guard = guard;
	return forwarder;
}

struct listener *ports_listen_outside(struct port_pair *pair, struct error *err)
{
	auto_close int listening = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (listening >= 0 && listen_on(listening, &pair->host) == 0)
		return &new_forwarder(fd_steal(&listening), pair->inside, NULL)->listener;
	error_set_errno(err, "cannot listen on the host's port %d", pair->host);
	return NULL;
}

int ports_reach_host(struct gateway *gateway, int port, port_guard *guard, struct error *err)
{
	int socket = ports_listen_inside(gateway, port, err);

	if (socket < 0)
		return -1;
	gateway_add(gateway, &new_forwarder(socket, port, guard)->listener);
	return 0;
}
