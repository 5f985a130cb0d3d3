#include "sandbox/net/socks.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "sandbox/net/address.h"
#include "sandbox/net/socket.h"

enum {
	METHOD_NONE = 0,
	METHOD_PASSWORD = 2,
	METHOD_UNACCEPTABLE = 0xff,
	PASSWORD_VERSION = 1,

	TYPE_IPV4 = 1,
	TYPE_NAME = 3,
	TYPE_IPV6 = 4,

	TYPE_AT = 3,
	HOST_AT = 4,
	PORT_SIZE = 2,
	START_SIZE = HOST_AT + 1, /* enough to tell the whole size */
	MESSAGE_MAX_SIZE = START_SIZE + UINT8_MAX + PORT_SIZE,
};

/* 0 if this starts no message. */
static size_t message_size(const uint8_t start[START_SIZE])
{
	if (start[0] != SOCKS_VERSION)
		return 0;
	switch (start[TYPE_AT]) {
	case TYPE_IPV4:
		return HOST_AT + sizeof(struct in_addr) + PORT_SIZE;
	case TYPE_IPV6:
		return HOST_AT + sizeof(struct in6_addr) + PORT_SIZE;
	case TYPE_NAME:
		return (size_t)START_SIZE + start[HOST_AT] + PORT_SIZE;
	default:
		return 0;
	}
}

static char *message_host(const uint8_t *bytes)
{
	char text[INET6_ADDRSTRLEN];

	if (bytes[TYPE_AT] == TYPE_NAME)
		return str_ndup((const char *)bytes + START_SIZE, bytes[HOST_AT]);
	return str_dup(inet_ntop(bytes[TYPE_AT] == TYPE_IPV4 ? AF_INET : AF_INET6, bytes + HOST_AT,
				 text, sizeof(text)));
}

bool socks_parse(const uint8_t *bytes, size_t len, struct socks_message *message)
{
	if (len < START_SIZE || len != message_size(bytes) ||
	    (bytes[TYPE_AT] == TYPE_NAME && memchr(bytes + START_SIZE, '\0', bytes[HOST_AT])))
		return false;

	auto_free char *host = message_host(bytes);
	bool needs_brackets = strchr(host, ':') && *host != '[';

	message->code = bytes[1];
	message->authority = str_format(needs_brackets ? "[%s]:%d" : "%s:%d", host,
					bytes[len - 2] << 8 | bytes[len - 1]);
	return true;
}

void socks_message_free(struct socks_message *message)
{
	free(message->authority);
	*message = (struct socks_message){ 0 };
}

static int read_message(int socket, int64_t deadline, struct socks_message *message)
{
	uint8_t bytes[MESSAGE_MAX_SIZE];

	if (socket_read(socket, bytes, START_SIZE, deadline) < 0)
		return -1;
	size_t size = message_size(bytes);
	if (!size || socket_read(socket, bytes + START_SIZE, size - START_SIZE, deadline) < 0)
		return -1;
	return socks_parse(bytes, size, message) ? 0 : -1;
}

int socks_accept(int client, int64_t deadline, struct socks_message *request)
{
	uint8_t greeting[2];
	uint8_t methods[UINT8_MAX];

	if (socket_read(client, greeting, sizeof(greeting), deadline) < 0 ||
	    socket_read(client, methods, greeting[1], deadline) < 0)
		return -1;

	bool acceptable = memchr(methods, METHOD_NONE, greeting[1]);
	uint8_t choice[] = { SOCKS_VERSION, acceptable ? METHOD_NONE : METHOD_UNACCEPTABLE };

	if (socket_write(client, choice, sizeof(choice), deadline) < 0 || !acceptable)
		return -1;
	return read_message(client, deadline, request);
}

int socks_answer(int client, enum socks_reply reply, int64_t deadline)
{
	const uint8_t bytes[] = { SOCKS_VERSION, (uint8_t)reply, 0, TYPE_IPV4, 0, 0, 0, 0, 0, 0 };

	return socket_write(client, bytes, sizeof(bytes), deadline);
}

static void add_counted(struct buf *out, const char *text)
{
	size_t len = strnlen(text, UINT8_MAX);

	buf_add_char(out, (char)len);
	buf_add(out, text, len);
}

static int sign_in(int server, const char *user, const char *password, int64_t deadline,
		   struct error *err)
{
	const uint8_t greeting[] = { SOCKS_VERSION, user ? 2 : 1, METHOD_NONE, METHOD_PASSWORD };
	auto_buf login = { 0 };
	uint8_t answer[2];

	if (socket_write(server, greeting, 2U + greeting[1], deadline) < 0 ||
	    socket_read(server, answer, sizeof(answer), deadline) < 0)
		return err_sys(err, "it did not answer");
	if (answer[0] == SOCKS_VERSION && answer[1] == METHOD_NONE)
		return 0;
	if (answer[0] != SOCKS_VERSION || answer[1] != METHOD_PASSWORD || !user)
		return err_set(err, "it wants a kind of login that was not given");
	buf_add_char(&login, PASSWORD_VERSION);
	add_counted(&login, user);
	add_counted(&login, password);
	if (socket_write(server, login.data, login.len, deadline) < 0 ||
	    socket_read(server, answer, sizeof(answer), deadline) < 0 || answer[1] != 0)
		return err_set(err, "it refused the login");
	return 0;
}

static void add_destination(struct buf *out, const struct destination *to)
{
	uint16_t port = htons((uint16_t)to->port);
	struct in6_addr address;

	if (address_parse(to->host, &address)) {
		bool ipv4 = IN6_IS_ADDR_V4MAPPED(&address);
		size_t size = ipv4 ? sizeof(struct in_addr) : sizeof(address);

		buf_add_char(out, ipv4 ? TYPE_IPV4 : TYPE_IPV6);
		buf_add(out, address.s6_addr + sizeof(address) - size, size);
	} else {
		buf_add_char(out, TYPE_NAME);
		add_counted(out, to->host);
	}
	buf_add(out, &port, sizeof(port));
}

int socks_connect(int server, const struct destination *to, const char *user, const char *password,
		  int64_t deadline, struct error *err)
{
	const uint8_t start[] = { SOCKS_VERSION, SOCKS_CONNECT, 0 };
	AUTO(socks_message) reply = { 0 };
	auto_buf request = { 0 };

	if (sign_in(server, user, password, deadline, err) < 0)
		return -1;
	buf_add(&request, start, sizeof(start));
	add_destination(&request, to);
	if (socket_write(server, request.data, request.len, deadline) < 0 ||
	    read_message(server, deadline, &reply) < 0)
		return err_set(err, "it gave no valid answer");
	if (reply.code != SOCKS_SUCCEEDED)
		return err_set(err, "it answered with SOCKS error %d", reply.code);
	return 0;
}
