#include "sandbox/net/broker.h"

#include <poll.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/http_stream.h"
#include "base/json.h"
#include "base/str.h"
#include "base/strv.h"
#include "sandbox/net/head.h"
#include "sandbox/net/socket.h"

/* These concern one connection, or a framing that the broker makes anew. */
static const char hop_headers[] =
	"Connection, Keep-Alive, Proxy-Authenticate, Proxy-Authorization, Proxy-Connection, TE, "
	"Trailer, Transfer-Encoding, Upgrade, Content-Length";

/* Servers differ in what they decode first, so an escaped dot or slash counts as one. */
static char next_path_char(const char **at)
{
	bool is_dot = strncasecmp(*at, "%2e", 3) == 0;
	bool is_slash = strncasecmp(*at, "%2f", 3) == 0 || strncasecmp(*at, "%5c", 3) == 0;

	if (!is_dot && !is_slash)
		return *(*at)++;
	*at += 3;
	return is_dot ? '.' : '/';
}

bool broker_path_is_plain(const char *target)
{
	auto_buf path = { 0 };

	for (const char *at = target; *at; at++)
		if (*at <= ' ' || *at > '~' || *at == '#' || *at == '\\')
			return false;
	for (const char *at = target; *at && *at != '?';)
		buf_add_char(&path, next_path_char(&at));
	buf_add_char(&path, '/');
	return *target == '/' && !strstr(path.data, "/../");
}

static bool is_listed(const char *name, const char *list)
{
	auto_strv names = { 0 };

	strv_split(&names, str_or(list, ""), ',');
	VEC_EACH(each, &names)
		if (strcasecmp(str_trim(*each), name) == 0)
			return true;
	return false;
}

bool broker_passes_request_header(const char *name, const char *connection)
{
	/* No secret could be found in a reply whose coding libcurl does not undo. */
	return !is_listed(name, hop_headers) && !is_listed(name, connection) &&
	       !is_listed(name, "Host, Authorization, Cookie, Expect, Accept-Encoding");
}

bool broker_passes_reply_header(const char *name, const char *connection)
{
	/* A cookie given for the secret may be as good as the secret. */
	return !is_listed(name, hop_headers) && !is_listed(name, connection) &&
	       !is_listed(name, "Content-Encoding, Set-Cookie");
}

size_t broker_blot(struct buf *bytes, const char *secret)
{
	size_t len = strlen(secret);
	char *at = buf_str(bytes);
	char *end = at + bytes->len;

	if (!len)
		return bytes->len;
	for (char *found; (found = memmem(at, (size_t)(end - at), secret, len)); at = found + len)
		memset(found, '*', len);
	size_t held = (size_t)(end - at) < len ? (size_t)(end - at) : len - 1;
	while (held && memcmp(end - held, secret, held) != 0)
		held--;
	return bytes->len - held;
}

enum {
	PATIENCE_MS = 60 * 1000, /* for a client that has stopped sending or reading */
};

enum status {
	NO_CONTENT = 204,
	NOT_MODIFIED = 304,
	BAD_REQUEST = 400,
	FORBIDDEN = 403,
	BAD_GATEWAY = 502,
	UNAVAILABLE = 503,
};

struct exchange {
	struct http_stream stream;
	int client;
	struct head head;
	struct broker_route route;
	struct strv headers;
	int64_t left;      /* of the request's body, or of its current chunk */
	bool chunks_ahead; /* the request's last chunk has not come yet */
	bool answering;    /* the reply's head is sent */
	bool in_chunks;    /* and its body is framed so */
	struct buf unsent;
};

static void exchange_free(struct exchange *exchange)
{
	head_free(&exchange->head);
	free(exchange->route.url);
	free(exchange->route.header);
	free(exchange->route.secret);
	strv_free(&exchange->headers);
	buf_free(&exchange->unsent);
}

static struct exchange *exchange_of(struct http_stream *stream)
{
	return CONTAINER_OF(stream, struct exchange, stream);
}

static bool tell(const struct exchange *exchange, const char *bytes, size_t len)
{
	return socket_write(exchange->client, bytes, len, clock_ms() + PATIENCE_MS) == 0;
}

/* In the form in which API clients expect to find a message. */
static char *format_failure(enum status status, const char *message)
{
	auto_free char *text = str_format("sessions: %s", message);
	auto_json cJSON *json = json_object();

	json_add_string(json, "message", text);
	auto_free char *body = json_print(json);
	return str_format("HTTP/1.1 %d Not Passed On\r\nContent-Type: application/json\r\n"
			  "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			  (int)status, strlen(body), body);
}

static bool end_chunk(const struct exchange *exchange)
{
	return chunk_read_end(exchange->client, clock_ms() + PATIENCE_MS);
}

static bool begin_chunk(struct exchange *exchange)
{
	if (!chunk_read_size(exchange->client, clock_ms() + PATIENCE_MS, &exchange->left))
		return false;
	exchange->chunks_ahead = exchange->left > 0;
	return exchange->chunks_ahead || end_chunk(exchange);
}

static ssize_t read_body(struct http_stream *self, char *into, size_t size)
{
	struct exchange *exchange = exchange_of(self);

	if (!exchange->left && exchange->chunks_ahead && !begin_chunk(exchange))
		return -1;
	if (!exchange->left)
		return 0;
	if ((int64_t)size > exchange->left)
		size = (size_t)exchange->left;
	ssize_t got = socket_receive(exchange->client, into, size, 0, clock_ms() + PATIENCE_MS);
	if (got <= 0)
		return -1;
	exchange->left -= got;
	return exchange->left || !exchange->chunks_ahead || end_chunk(exchange) ? got : -1;
}

static bool begin_reply(struct http_stream *self, const struct http_reply *reply)
{
	struct exchange *exchange = exchange_of(self);
	auto_buf head = { 0 };

	exchange->answering = true;
	/* With chunks, a client can tell a whole reply from one that broke off. */
	exchange->in_chunks = exchange->head.minor_version && !str_eq(self->method, "HEAD") &&
			      reply->status != NO_CONTENT && reply->status != NOT_MODIFIED;
	buf_format(&head, "HTTP/1.1 %ld \r\nConnection: close\r\n", reply->status);
	VEC_EACH(header, &reply->headers) {
		auto_free char *name = str_ndup(*header, strcspn(*header, ":"));

		if (broker_passes_reply_header(name, http_header(reply, "connection")))
			buf_format(&head, "%s: %s\r\n", name, *header + strlen(name) + 1);
	}
	buf_add_str(&head, exchange->in_chunks ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
	broker_blot(&head, exchange->route.secret);
	return tell(exchange, head.data, head.len);
}

static bool pass_on(struct exchange *exchange, size_t len)
{
	auto_buf piece = { 0 };

	if (!len)
		return true;
	if (exchange->in_chunks)
		buf_format(&piece, "%zx\r\n", len);
	buf_add(&piece, exchange->unsent.data, len);
	if (exchange->in_chunks)
		buf_add_str(&piece, "\r\n");
	buf_drop_front(&exchange->unsent, len);
	return tell(exchange, piece.data, piece.len);
}

static bool write_reply(struct http_stream *self, const char *bytes, size_t len)
{
	struct exchange *exchange = exchange_of(self);

	buf_add(&exchange->unsent, bytes, len);
	return pass_on(exchange, broker_blot(&exchange->unsent, exchange->route.secret));
}

static bool client_is_there(struct http_stream *self)
{
	struct pollfd hang_up = { .fd = exchange_of(self)->client };

	return poll(&hang_up, 1, 0) <= 0;
}

static int read_request(struct exchange *exchange, struct error *err)
{
	struct head *head = &exchange->head;

	if (head_read(exchange->client, clock_ms() + HEAD_TIMEOUT_MS, head, err) < 0)
		return -1;
	/* The one asks the server to repeat the secret, and the other for a tunnel. */
	if (head_asks_for_echo(head) || strcasecmp(head->method, "CONNECT") == 0)
		return err_set(err, "%s is not passed on", head->method);
	if (!head_get(head, "Host") || !broker_path_is_plain(head->target))
		return err_set(err, "a request needs a Host, and a plain path without '..'");
	exchange->left = head->content_length;
	exchange->chunks_ahead = head->chunked;
	return 0;
}

static void choose_headers(struct exchange *exchange)
{
	const struct broker_route *route = &exchange->route;
	const char *connection = head_get(&exchange->head, "Connection");
	auto_free char *ours = str_ndup(route->header, strcspn(route->header, ":"));

	VEC_EACH(field, &exchange->head.fields)
		if (broker_passes_request_header(field->name, connection) &&
		    strcasecmp(field->name, ours) != 0)
			strv_format(&exchange->headers, "%s: %s", field->name, field->value);
	strv_format(&exchange->headers, "%s%s", route->header, route->secret);
}

static int forward(struct exchange *exchange, struct error *err)
{
	static const char go_ahead[] = "HTTP/1.1 100 Continue\r\n\r\n";
	static const char last_chunk[] = "0\r\n\r\n";
	const struct head *head = &exchange->head;

	choose_headers(exchange);
	exchange->stream = (struct http_stream){
		.method = head->method,
		.url = exchange->route.url,
		.headers = strv_argv(&exchange->headers),
		.body_length = head->chunked ? HTTP_LENGTH_UNKNOWN : head->content_length,
		.read = read_body,
		.begin = begin_reply,
		.write = write_reply,
		.is_wanted = client_is_there,
	};
	if (head->minor_version && head_get(head, "Expect"))
		tell(exchange, go_ahead, strlen(go_ahead));
	if (http_stream_run(&exchange->stream, err) < 0)
		return -1;
	if (pass_on(exchange, exchange->unsent.len) && exchange->in_chunks)
		tell(exchange, last_chunk, strlen(last_chunk));
	return 0;
}

static void fail(const struct exchange *exchange, enum status status, const struct error *err)
{
	auto_free char *reply = format_failure(status, err->message);

	if (!exchange->answering)
		tell(exchange, reply, strlen(reply));
}

void broker_serve(struct broker *broker, int connection)
{
	AUTO(exchange) exchange = { .client = connection };
	const struct head *head = &exchange.head;
	auto_error err = { 0 };

	if (read_request(&exchange, &err) < 0)
		fail(&exchange, BAD_REQUEST, &err);
	else if (broker->route(broker, head_get(head, "Host"), head->target, &exchange.route,
			       &err) < 0 ||
		 forward(&exchange, &err) < 0)
		fail(&exchange, err.kind == ERROR_REFUSED ? FORBIDDEN : BAD_GATEWAY, &err);
	socket_linger(connection);
}

void broker_turn_away(int connection, size_t limit)
{
	auto_free char *why = str_format("%zu requests are under way, which is the limit", limit);
	auto_free char *reply = format_failure(UNAVAILABLE, why);

	send(connection, reply, strlen(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
}
