#include "sandbox/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

#include "base/str.h"

int protocol_open_channel(int control, enum sandbox_message type, const char *const *fields,
			  struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	return wire_send(control, type, fields, &theirs, 1, err) < 0 ? -1 : fd_steal(&ours);
}

_Noreturn void protocol_fail(int socket, const struct error *err)
{
	wire_send(socket, SANDBOX_FAILED, ARGV(err->message), NULL, 0, NULL);
	_exit(1);
}

int protocol_await_ready(int socket, struct wire_message *message, struct error *err)
{
	if (wire_receive(socket, message, NULL) < 0)
		return err_set(err, "the sandbox ended unexpectedly");
	if (message->type != SANDBOX_READY)
		return err_set(err, "%s", str_or(*strv_argv(&message->fields), "unknown cause"));
	return 0;
}
