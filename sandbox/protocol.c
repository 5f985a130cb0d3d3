#include "sandbox/protocol.h"

#include <limits.h>
#include <unistd.h>

#include "base/str.h"

int protocol_send_number(int socket, enum sandbox_message type, int number, struct error *err)
{
	auto_free char *text = str_format("%d", number);

	return wire_send(socket, type, ARGV(text), NULL, 0, err);
}

int protocol_number(const struct wire_message *message, size_t field)
{
	int64_t number = 0;

	if (field >= message->fields.len || !str_to_int(message->fields.items[field], &number))
		return -1;
	return number < 0 || number > INT_MAX ? -1 : (int)number;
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
