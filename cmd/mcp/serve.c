#include "cmd/mcp/serve.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cmd/mcp/calls.h"

enum {
	CHUNK_BYTES = 16 * 1024,
	MAX_LINE_BYTES = 1024 * 1024,
};

struct server {
	struct protocol protocol;
	struct calls calls;
	struct buf line; /* it stops growing one byte past the limit */
	bool input_has_ended;
};

static void server_free(struct server *server)
{
	calls_free(&server->calls);
	buf_free(&server->line);
}

static void take_message(struct server *server, const cJSON *message)
{
	const cJSON *params = json_get_object(message, "params");
	AUTO(ticket) ticket = { 0 };

	switch (protocol_receive(&server->protocol, message, &ticket)) {
	case MESSAGE_CALL:
		calls_begin(&server->calls, &ticket, params);
		break;
	case MESSAGE_CANCEL:
		calls_cancel(&server->calls, json_get(params, "requestId"));
		break;
	case MESSAGE_SETTLED:
		break;
	}
}

static void end_line(struct server *server)
{
	const struct ticket unknown = { 0 };
	auto_buf line = server->line;
	auto_json cJSON *message = NULL;
	auto_error fault = { 0 };

	server->line = (struct buf){ 0 };
	if (line.len > MAX_LINE_BYTES)
		protocol_refuse(&unknown, FAULT_REQUEST, "a message may take 1 MiB at most");
	else if (strspn(buf_str(&line), " \t\r") == line.len)
		return;
	else if (json_parse(line.data, line.len, &message, &fault) < 0)
		protocol_refuse(&unknown, FAULT_PARSE, fault.message);
	else
		take_message(server, message);
}

static int read_input(struct server *server, struct error *err)
{
	char chunk[CHUNK_BYTES];
	ssize_t got = read(STDIN_FILENO, chunk, sizeof(chunk));

	if (got < 0)
		return errno == EINTR || errno == EAGAIN ? 0
							 : err_sys(err, "cannot read a message");
	for (ssize_t i = 0; i < got; i++) {
		if (chunk[i] == '\n')
			end_line(server);
		else if (server->line.len <= MAX_LINE_BYTES)
			buf_add_char(&server->line, chunk[i]);
	}
	if (!got) {
		end_line(server);
		calls_wind_down(&server->calls);
		server->input_has_ended = true;
	}
	return 0;
}

static int step(struct server *server, struct error *err)
{
	struct pollfd events[CALLS_MAX + 1];
	size_t count = server->calls.len;

	for (size_t i = 0; i < count; i++)
		events[i] = (struct pollfd){ server->calls.items[i].child.done_fd, POLLIN, 0 };
	events[count] = (struct pollfd){ server->input_has_ended ? -1 : STDIN_FILENO, POLLIN, 0 };
	if (TEMP_FAILURE_RETRY(poll(events, count + 1, -1)) < 0)
		return err_sys(err, "cannot wait for a message");
	/* Backwards, since the last call takes the place of one that ends. */
	for (size_t i = count; i--;)
		if (events[i].revents)
			calls_finish(&server->calls, i);
	if (events[count].revents && read_input(server, err) < 0)
		return -1;
	return fflush(stdout) || ferror(stdout) ? err_sys(err, "cannot write a reply") : 0;
}

int serve_run(size_t max_live, struct error *err)
{
	AUTO(server) server = { .calls.max_live = max_live };

	while (!server.input_has_ended || server.calls.len)
		if (step(&server, err) < 0)
			return -1;
	return 0;
}
