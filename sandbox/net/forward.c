#include "sandbox/net/forward.h"

#include <pthread.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/url.h"
#include "sandbox/net/head.h"
#include "sandbox/net/pipe.h"
#include "sandbox/net/socket.h"

#define SCHEME "http://"
#define NO_DEADLINE INT64_MAX

enum {
	HTTP_PROXY_LOGIN_NEEDED = 407,
	DISCARD_SIZE = 16 * 1024,
};

struct upload {
	int client, server;
	const struct head *request;
};

char *forward_authority(const char *target)
{
	if (strncasecmp(target, SCHEME, strlen(SCHEME)) != 0)
		return NULL;
	target += strlen(SCHEME);
	return str_ndup(target, strcspn(target, "/?"));
}

void forward_head(const struct head *request, const struct destination *to,
		  const struct upstream *upstream, struct buf *out)
{
	auto_free char *host = url_join_host(to->host, to->port == HTTP_PORT ? 0 : to->port);
	const char *authority = request->target + strlen(SCHEME);
	const char *path = authority + strcspn(authority, "/?");
	bool to_proxy = upstream->kind == UPSTREAM_HTTP;

	buf_format(out, "%s ", request->method);
	if (to_proxy)
		buf_format(out, SCHEME "%s", host);
	buf_format(out, "%s%s HTTP/1.%d\r\nHost: %s\r\n", *path == '/' ? "" : "/", path,
		   request->minor_version, host);
	VEC_EACH(field, &request->fields)
		if (!head_is_hop_field(field->name) && strcasecmp(field->name, "Host") != 0)
			buf_format(out, "%s: %s\r\n", field->name, field->value);
	if (to_proxy)
		upstream_authorize(upstream, out);
	buf_add_str(out, "Connection: close\r\n\r\n");
}

/* The framing is written afresh, so that the server cannot read it otherwise than we did. */
static int send_chunks(int client, int server)
{
	for (int64_t size = -1; size != 0;) {
		if (!chunk_read_size(client, NO_DEADLINE, &size))
			return -1;
		auto_free char *start = str_format("%llx\r\n", (long long)size);
		if (fs_write_fd(server, start, strlen(start)) < 0 ||
		    pipe_copy(client, server, size) < 0)
			return -1;
		if (size && !chunk_read_end(client, NO_DEADLINE))
			return -1;
		if (fs_write_fd(server, "\r\n", 2) < 0)
			return -1;
	}
	return 0;
}

static void *send_body(void *argument)
{
	const struct upload *upload = argument;
	char discarded[DISCARD_SIZE];
	int sent = upload->request->chunked ? send_chunks(upload->client, upload->server)
					    : pipe_copy(upload->client, upload->server,
							upload->request->content_length);

	if (sent < 0)
		shutdown(upload->server, SHUT_WR);
	while (socket_receive(upload->client, discarded, sizeof(discarded), 0, NO_DEADLINE) > 0)
		continue;
	shutdown(upload->server, SHUT_WR);
	return NULL;
}

/* Tell the client too that this connection serves one request. */
static void rewrite_reply(char *reply, bool final, struct buf *out)
{
	for (char *line; (line = str_next(&reply, '\n'));) {
		auto_free char *name = str_ndup(line, strcspn(line, ":"));

		line[strcspn(line, "\r")] = '\0';
		if (*line && !head_is_hop_field(name))
			buf_format(out, "%s\r\n", line);
	}
	buf_add_str(out, final ? "Connection: close\r\n\r\n" : "\r\n");
}

static int return_reply(int client, int server, struct error *err)
{
	for (bool final = false; !final;) {
		auto_buf reply = { 0 };
		auto_buf rewritten = { 0 };

		if (pipe_wait(server, client) < 0)
			return 0;
		if (head_read_bytes(server, clock_ms() + HEAD_TIMEOUT_MS, &reply, err) < 0)
			return -1;
		int status = head_reply_status(buf_str(&reply));
		if (!status)
			return err_set(err, "the reply is not HTTP");
		if (status == HTTP_PROXY_LOGIN_NEEDED)
			return err_set(err, "the host's proxy answered with status %d", status);
		final = status / 100 != 1;
		rewrite_reply(buf_str(&reply), final, &rewritten);
		if (fs_write_fd(client, rewritten.data, rewritten.len) < 0)
			return 0;
	}
	pipe_copy(server, client, PIPE_TO_THE_END);
	return 0;
}

int forward_exchange(int client, int server, const struct head *request, const struct buf *head,
		     struct error *err)
{
	struct upload upload = { client, server, request };
	pthread_t thread;

	pipe_tune(client);
	pipe_tune(server);
	if (fs_write_fd(server, head->data, head->len) < 0)
		return err_sys(err, "cannot send the request");
	if (pthread_create(&thread, NULL, send_body, &upload) != 0)
		return err_set(err, "cannot start a thread");
	int result = return_reply(client, server, err);
	shutdown(server, SHUT_RDWR);
	/* Either way the upload ends. After a failure, the caller still has to say why. */
	shutdown(client, result < 0 ? SHUT_RD : SHUT_WR);
	pthread_join(thread, NULL);
	return result;
}
