#include "base/wire_number.h"

#include <limits.h>

#include "base/str.h"

int wire_send_number(int socket, uint32_t type, int number, struct error *err)
{
	auto_free char *text = str_format("%d", number);

	return wire_send(socket, type, ARGV(text), NULL, 0, err);
}

int wire_number(const struct wire_message *message, size_t field)
{
	int64_t number = 0;

	if (field >= message->fields.len || !str_to_int(message->fields.items[field], &number))
		return -1;
	return number < 0 || number > INT_MAX ? -1 : (int)number;
}
