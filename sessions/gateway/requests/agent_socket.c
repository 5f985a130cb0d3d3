#include "sessions/gateway/requests/agent_socket.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/fs.h"
#include "base/str.h"

#define AGENT_SOCKET_NAME "desk.sock"

struct agent_socket {
	struct listener listener;
	const struct agent_socket_service *services;
};

static int dispatch(struct gateway *gateway, const struct agent_socket *endpoint, int connection,
		    struct error *err)
{
	const struct wire_limits limits = { AGENT_SOCKET_MAX_BYTES, AGENT_SOCKET_PATIENCE_MS };
	AUTO(wire_message) message = { 0 };

	if (wire_receive_within(connection, limits, &message, err) < 0)
		return -1;
	if (message.fd_count)
		return err_set(err, "the gateway takes no descriptors");
	const struct agent_socket_call call = { gateway, connection, strv_argv(&message.fields) };
	for (const struct agent_socket_service *service = endpoint->services; service->serve;
	     service++)
		if (service->type == message.type)
			return service->serve(&call, err);
	return err_set(err, "the gateway takes no message of type %u", message.type);
}

static void serve(struct gateway *gateway, struct listener *self, int connection)
{
	const struct timeval patience = { .tv_sec = AGENT_SOCKET_PATIENCE_MS / 1000 };
	auto_error err = { 0 };

	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	int status = dispatch(gateway, CONTAINER_OF(self, struct agent_socket, listener),
			      connection, &err);
	if (status < 0)
		wire_send(connection, AGENT_SOCKET_FAILED, ARGV(err.message), NULL, 0, NULL);
	else
		wire_send_number(connection, AGENT_SOCKET_DONE, status, NULL);
}

static void turn_away(struct listener *self, int connection)
{
	auto_free char *text = str_format("the gateway serves at most %zu callers at once: try "
					  "again when one has ended",
					  self->max_connections);

	wire_send(connection, AGENT_SOCKET_FAILED, ARGV(text), NULL, 0, NULL);
}

int agent_socket_open(struct gateway *gateway, const struct agent_socket_service *services,
		      struct error *err)
{
	int socket = wire_listen(gateway->folder, AGENT_SOCKET_NAME, err);

	if (socket < 0)
		return -1;
	struct agent_socket *endpoint = mem_alloc(sizeof(*endpoint));
	*endpoint = (struct agent_socket){ .listener = { .socket = socket,
							 .max_connections =
								 AGENT_SOCKET_MAX_CONNECTIONS,
							 .serve = serve,
							 .turn_away = turn_away },
					   .services = services };
	gateway_add(gateway, &endpoint->listener);
	return 0;
}

bool agent_socket_is_here(void)
{
	return fs_exists(AT_FDCWD, GATEWAY_INSIDE "/" AGENT_SOCKET_NAME);
}

static int report_loss(struct error *err)
{
	return err_set(err, "the session's gateway has ended: it returns when the session is "
			    "stopped and started again");
}

int agent_socket_call(enum agent_socket_message type, const char *const *fields, struct error *err)
{
	if (!agent_socket_is_here())
		return err_set(err, "this command works only inside a session's sandbox");
	auto_close int folder = fs_open_dir(AT_FDCWD, GATEWAY_INSIDE, err);
	auto_close int connection = folder < 0 ? -1 : wire_connect(folder, AGENT_SOCKET_NAME, err);
	if (connection < 0)
		return err->errnum == ECONNREFUSED ? report_loss(err) : -1;
	/* A gateway that has hung up left its reason to be read. */
	if (wire_send(connection, type, fields, NULL, 0, err) < 0 && err->errnum != EPIPE &&
	    err->errnum != ECONNRESET)
		return -1;
	error_free(err);
	return fd_steal(&connection);
}

int agent_socket_receive(int connection, struct wire_message *message, struct error *err)
{
	if (wire_receive(connection, message, NULL) < 0)
		return report_loss(err);
	if (message->type == AGENT_SOCKET_FAILED)
		return err_set(err, "%s", str_or(*strv_argv(&message->fields), "unknown cause"));
	return 0;
}
