#include "base/wire.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/str.h"

struct header {
	uint32_t type;
	uint32_t len;
};

union control {
	struct cmsghdr aligned;
	char bytes[CMSG_SPACE(WIRE_MAX_FDS * sizeof(int))];
};

static void attach_fds(struct msghdr *packet, union control *control, const int *fds, size_t count)
{
	packet->msg_control = control->bytes;
	packet->msg_controllen = CMSG_SPACE(count * sizeof(int));
	control->aligned.cmsg_level = SOL_SOCKET;
	control->aligned.cmsg_type = SCM_RIGHTS;
	control->aligned.cmsg_len = CMSG_LEN(count * sizeof(int));
	memcpy(control->bytes + CMSG_LEN(0), fds, count * sizeof(int));
}

int wire_send(int socket, uint32_t type, const char *const *fields, const int *fds, size_t fd_count,
	      struct error *err)
{
	struct header header = { .type = type };
	union control control = { .bytes = { 0 } };
	auto_buf bytes = { 0 };

	buf_add(&bytes, &header, sizeof(header));
	for (; fields && *fields; fields++)
		buf_add_record(&bytes, *fields);
	if (bytes.len > WIRE_MAX_BYTES || fd_count > WIRE_MAX_FDS)
		return err_set(err, "the message is larger than the limit of %d bytes",
			       WIRE_MAX_BYTES);
	header.len = (uint32_t)(bytes.len - sizeof(header));
	memcpy(bytes.data, &header, sizeof(header));

	for (size_t sent = 0; sent < bytes.len;) {
		struct iovec part = { bytes.data + sent, bytes.len - sent };
		struct msghdr packet = { .msg_iov = &part, .msg_iovlen = 1 };

		if (!sent && fd_count)
			attach_fds(&packet, &control, fds, fd_count);
		ssize_t put = TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL));
		if (put < 0)
			return err_sys(err, "cannot send a message");
		sent += (size_t)put;
	}
	return 0;
}

static void detach_fds(struct msghdr *packet, struct wire_message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; at < part->cmsg_len - CMSG_LEN(0); at += sizeof(int)) {
			int fd = -1;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			if (message->fd_count < WIRE_MAX_FDS)
				message->fds[message->fd_count++] = fd;
			else
				close(fd);
		}
	}
}

static bool arrives_by(int socket, int64_t deadline)
{
	struct pollfd peer = { .fd = socket, .events = POLLIN };
	int64_t left = deadline - clock_ms();

	return TEMP_FAILURE_RETRY(poll(&peer, 1, left > 0 ? (int)left : 0)) > 0;
}

/* `deadline` is 0 for none. */
static int receive_exactly(int socket, void *into, size_t len, int64_t deadline,
			   struct wire_message *message, struct error *err)
{
	for (size_t done = 0; done < len;) {
		union control control;
		struct iovec part = { (char *)into + done, len - done };
		struct msghdr packet = { .msg_iov = &part,
					 .msg_iovlen = 1,
					 .msg_control = control.bytes,
					 .msg_controllen = sizeof(control.bytes) };

		if (deadline && !arrives_by(socket, deadline))
			return err_set(err, "a message did not arrive in time");
		ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));

		if (got == 0 || (got < 0 && errno == ECONNRESET))
			errno = EPIPE;
		if (got <= 0)
			return err_sys(err, "cannot receive a message");
		detach_fds(&packet, message);
		done += (size_t)got;
	}
	return 0;
}

int wire_receive(int socket, struct wire_message *message, struct error *err)
{
	return wire_receive_within(socket, (struct wire_limits){ .max_bytes = WIRE_MAX_BYTES },
				   message, err);
}

int wire_receive_within(int socket, struct wire_limits limits, struct wire_message *message,
			struct error *err)
{
	int64_t deadline = limits.timeout_ms ? clock_ms() + limits.timeout_ms : 0;
	struct header header = { 0 };
	size_t offset = 0;

	wire_message_free(message);
	if (receive_exactly(socket, &header, sizeof(header), deadline, message, err) < 0)
		return -1;
	if (header.len > limits.max_bytes)
		return err_set(err, "a message is larger than the limit of %u bytes",
			       limits.max_bytes);
	auto_buf body = { .data = mem_alloc(header.len + 1), .len = header.len };
	if (receive_exactly(socket, body.data, body.len, deadline, message, err) < 0)
		return -1;
	message->type = header.type;
	for (const char *field; (field = buf_next_record(&body, &offset));)
		strv_add(&message->fields, field);
	return 0;
}

void wire_message_free(struct wire_message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		fd_close(&message->fds[i]);
	strv_free(&message->fields);
	*message = (struct wire_message){ 0 };
}

/* Socket addresses hold 107 bytes, so the folder is named by its descriptor. */
static struct sockaddr_un address_in(int dir_fd, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dir_fd, name);
	return address;
}

int wire_listen(int dir_fd, const char *name, struct error *err)
{
	struct sockaddr_un address = address_in(dir_fd, name);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	unlinkat(dir_fd, name, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return err_sys(err, "cannot listen on '%s'", name);
	return fd_steal(&fd);
}

int wire_connect(int dir_fd, const char *name, struct error *err)
{
	struct sockaddr_un address = address_in(dir_fd, name);
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return err_sys(err, "cannot connect to '%s'", name);
	return fd_steal(&fd);
}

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
