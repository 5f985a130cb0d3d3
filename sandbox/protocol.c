#include "sandbox/protocol.h"

#include <unistd.h>

#include "base/str.h"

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
