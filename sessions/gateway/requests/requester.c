#include "sessions/gateway/requests/requester.h"

#include <errno.h>
#include <unistd.h>

#include "base/wire.h"
#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/terminal/stream.h"

/* Ends with the pipes, which the gateway closes by ending all that the command started. */
static int copy_output(struct wire_message *started, struct error *err)
{
	AUTO(stream) out = { .from = fd_steal(&started->fds[0]), .to = dup(STDOUT_FILENO) };
	AUTO(stream) errors = { .from = fd_steal(&started->fds[1]), .to = dup(STDERR_FILENO) };

	if (out.to < 0 || errors.to < 0)
		return err_sys(err, "cannot pass on the command's output");
	while (stream_is_open(&out) || stream_is_open(&errors)) {
		struct pollfd fds[] = { stream_wait(&out), stream_wait(&errors) };

		poll(fds, ARRAY_LEN(fds), -1);
		if (fds[0].revents)
			stream_step(&out);
		if (fds[1].revents)
			stream_step(&errors);
	}
	errno = out.errnum;
	return errno && errno != EPIPE ? err_sys(err, "cannot write to standard output") : 0;
}

int requester_run(const struct request *request, void (*on_waiting)(const char *id), int *status,
		  struct error *err)
{
	AUTO(wire_message) message = { 0 };
	auto_strv fields = { 0 };

	request_encode(request, &fields);
	auto_close int connection =
		agent_socket_call(AGENT_SOCKET_REQUEST, strv_argv(&fields), err);
	while (connection >= 0 && agent_socket_receive(connection, &message, err) == 0) {
		if (message.type == AGENT_SOCKET_WAITING && message.fields.len) {
			on_waiting(message.fields.items[0]);
		} else if (message.type == AGENT_SOCKET_STARTED && message.fd_count == 2) {
			if (copy_output(&message, err) < 0)
				return -1;
		} else {
			*status = message.type == AGENT_SOCKET_DONE ? wire_number(&message, 0) : -1;
			return *status < 0 ? err_set(err, "the gateway's answer is malformed") : 0;
		}
	}
	return -1;
}
