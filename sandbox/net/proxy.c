#include "sandbox/net/proxy.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/text.h"
#include "base/url.h"
#include "sandbox/net/forward.h"
#include "sandbox/net/pipe.h"
#include "sandbox/net/socket.h"
#include "sandbox/net/socks.h"

enum http_failure {
	HTTP_BAD_REQUEST = 400,
	HTTP_FORBIDDEN = 403,
	HTTP_TIMEOUT = 408,
	HTTP_HEAD_TOO_LARGE = 431,
	HTTP_BAD_GATEWAY = 502,
	HTTP_BUSY = 503,
};

/* One client's way to one destination. */
struct route {
	bool tunnel;
	struct destination to;
	struct upstream upstream;
	struct addresses addresses;
	int server;
	enum http_failure failure; /* what it means if the step in hand fails */
};

static void route_free(struct route *route)
{
	destination_free(&route->to);
	upstream_free(&route->upstream);
	addresses_free(&route->addresses);
	fd_close(&route->server);
}

static int read_destination(struct proxy *proxy, const char *authority, struct route *route,
			    struct error *err)
{
	route->failure = HTTP_BAD_REQUEST;
	if (destination_parse(authority, route->tunnel ? 0 : HTTP_PORT, &route->to, err) < 0) {
		proxy->malformed(proxy, authority, err->message);
		return err_wrap(err, "bad destination");
	}
	return route->to.port ? 0 : err_set(err, "a tunnel needs HOST:PORT");
}

static int check_addresses(struct proxy *proxy, struct route *route, enum address_scope widest,
			   struct error *err)
{
	AUTO(addresses) own = { 0 };

	if (widest == SCOPE_PUBLIC && addresses_own(&own, err) < 0)
		return -1;
	VEC_EACH(address, &route->addresses) {
		enum address_scope scope = address_scope(address, &own);

		if (scope > widest) {
			auto_free char *text = address_text(address);

			route->failure = HTTP_FORBIDDEN;
			proxy->refuse_address(proxy, &route->to, text, scope, err);
			return -1;
		}
	}
	return 0;
}

static int dial(struct proxy *proxy, struct route *route, struct error *err)
{
	const struct upstream *upstream = &route->upstream;
	bool takes_request = upstream->kind == UPSTREAM_HTTP && !route->tunnel;

	if (proxy->dials)
		proxy->dials(proxy, &route->to);
	if (upstream->kind == UPSTREAM_NONE)
		route->server = addresses_dial(&route->addresses, route->to.port, err);
	else
		route->server = upstream_dial(upstream, takes_request ? NULL : &route->to, err);
	return route->server < 0 ? err_wrap(err, "%s:%d", route->to.host, route->to.port) : 0;
}

static int open_route(struct proxy *proxy, const char *authority, struct route *route,
		      struct error *err)
{
	enum address_scope widest = SCOPE_PUBLIC;

	if (read_destination(proxy, authority, route, err) < 0)
		return -1;
	route->failure = HTTP_FORBIDDEN;
	if (proxy->admit(proxy, &route->to, &widest, err) < 0)
		return -1;
	route->failure = HTTP_BAD_GATEWAY;
	if (upstream_choose(&proxy->env, &route->to, route->tunnel, &route->upstream, err) < 0)
		return -1;

	/* Behind a proxy, public names often do not resolve here at all. */
	bool direct = route->upstream.kind == UPSTREAM_NONE;
	if (addresses_resolve(route->to.host, &route->addresses, direct ? err : NULL) < 0 && direct)
		return -1;
	return check_addresses(proxy, route, widest, err) < 0 ? -1 : dial(proxy, route, err);
}

/* The cause is in the status line too, since that is all that most CONNECT clients show. */
static char *failure_reply(enum http_failure status, const char *cause)
{
	auto_free char *line = text_printable(cause);
	auto_free char *body = str_format("sessions: %s\n", line);

	return str_format("HTTP/1.1 %d sessions: %s\r\nContent-Type: text/plain; charset=utf-8\r\n"
			  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			  status, line, strlen(body), body);
}

static int read_request(int client, int64_t deadline, struct head *request, struct route *route,
			struct error *err)
{
	if (head_read(client, deadline, request, err) == 0) {
		route->tunnel = str_eq(request->method, "CONNECT");
		return 0;
	}
	if (err->errnum == EMSGSIZE)
		route->failure = HTTP_HEAD_TOO_LARGE;
	else if (err->errnum == ETIMEDOUT)
		route->failure = HTTP_TIMEOUT;
	return -1;
}

static int answer_request(struct proxy *proxy, int client, const struct head *request,
			  struct route *route, struct error *err)
{
	static const char established[] = "HTTP/1.1 200 Connection established\r\n\r\n";
	auto_free char *authority =
		route->tunnel ? str_dup(request->target) : forward_authority(request->target);
	auto_buf head = { 0 };

	if (!authority)
		return err_set(err, "this is a proxy: ask for an http:// URL, or use CONNECT");
	/* The echo would hold the login for the user's own proxy. */
	if (head_asks_for_echo(request))
		return err_set(err, "%s is not passed on", request->method);
	if (open_route(proxy, authority, route, err) < 0)
		return -1;
	if (!route->tunnel) {
		forward_head(request, &route->to, &route->upstream, &head);
		return forward_exchange(client, route->server, request, &head, err);
	}
	if (socket_write(client, established, strlen(established), clock_ms() + HEAD_TIMEOUT_MS) ==
	    0)
		pipe_join(client, route->server);
	return 0;
}

static void serve_http(struct proxy *proxy, int client, int64_t deadline)
{
	AUTO(route) route = { .server = -1, .failure = HTTP_BAD_REQUEST };
	AUTO(head) request = { 0 };
	auto_error err = { 0 };

	if (read_request(client, deadline, &request, &route, &err) == 0 &&
	    answer_request(proxy, client, &request, &route, &err) == 0)
		return;
	auto_free char *reply = failure_reply(route.failure, err.message);
	socket_write(client, reply, strlen(reply), clock_ms() + HEAD_TIMEOUT_MS);
	socket_linger(client);
}

static void serve_socks(struct proxy *proxy, int client, int64_t deadline)
{
	AUTO(route) route = { .server = -1, .tunnel = true };
	AUTO(socks_message) request = { 0 };
	enum socks_reply reply = SOCKS_SUCCEEDED;
	auto_error err = { 0 };

	if (socks_accept(client, deadline, &request) < 0)
		reply = SOCKS_FAILED;
	else if (request.code != SOCKS_CONNECT)
		reply = SOCKS_UNSUPPORTED;
	else if (open_route(proxy, request.authority, &route, &err) < 0)
		reply = route.failure == HTTP_BAD_GATEWAY ? SOCKS_UNREACHABLE : SOCKS_NOT_ALLOWED;
	if (socks_answer(client, reply, clock_ms() + HEAD_TIMEOUT_MS) < 0)
		return;
	if (reply == SOCKS_SUCCEEDED)
		pipe_join(client, route.server);
	else
		socket_linger(client);
}

void proxy_serve(struct proxy *proxy, int client)
{
	int64_t deadline = clock_ms() + HEAD_TIMEOUT_MS;
	uint8_t first = 0;

	if (socket_receive(client, &first, 1, MSG_PEEK, deadline) != 1)
		return;
	if (first == SOCKS_VERSION)
		serve_socks(proxy, client, deadline);
	else
		serve_http(proxy, client, deadline);
}

void proxy_turn_away(int client)
{
	auto_free char *cause =
		str_format("a session may have %d connections open at once", PROXY_MAX_CONNECTIONS);
	auto_free char *reply = failure_reply(HTTP_BUSY, cause);

	send(client, reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
}
