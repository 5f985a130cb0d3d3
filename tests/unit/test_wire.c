#include <errno.h>
#include <sys/socket.h>

#include "base/wire.h"
#include "tests/unit/scratch.h"

struct link {
	int ends[2];
};

static struct link link_open(void)
{
	struct link link;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, link.ends), 0);
	return link;
}

static void link_free(struct link *link)
{
	fd_close(&link->ends[0]);
	fd_close(&link->ends[1]);
}

static void fields_and_descriptors_arrive_with_their_own_message(void **state)
{
	AUTO(link) link = link_open();
	AUTO(link) passed = link_open();
	AUTO(wire_message) message = { 0 };
	char byte = 0;

	(void)state;
	assert_int_equal(wire_send(link.ends[0], 1, NULL, NULL, 0, NULL), 0);
	assert_int_equal(wire_send(link.ends[0], 2, ARGV("a b", "", "c"), passed.ends, 1, NULL), 0);
	assert_int_equal(wire_receive(link.ends[1], &message, NULL), 0);
	assert_int_equal(message.type, 1);
	assert_int_equal(message.fields.len + message.fd_count, 0);

	assert_int_equal(wire_receive(link.ends[1], &message, NULL), 0);
	auto_free char *fields = strv_join(&message.fields, "|");
	assert_string_equal(fields, "a b||c");
	assert_int_equal(message.fd_count, 1);
	assert_int_equal(fcntl(message.fds[0], F_GETFD), FD_CLOEXEC);
	assert_int_equal(write(message.fds[0], "x", 1), 1);
	assert_int_equal(read(passed.ends[1], &byte, 1), 1);
}

/* Receive from a peer that announces `claimed` bytes, sends "abc" unterminated, and hangs up. */
static int receive_claiming(uint32_t claimed, struct wire_message *message, struct error *err)
{
	const uint32_t header[] = { 1, claimed };
	AUTO(link) link = link_open();

	assert_int_equal(fs_write_fd(link.ends[0], header, sizeof(header)), 0);
	assert_int_equal(fs_write_fd(link.ends[0], "abc", 3), 0);
	fd_close(&link.ends[0]);
	return wire_receive(link.ends[1], message, err);
}

static void a_malformed_message_does_no_harm(void **state)
{
	AUTO(wire_message) message = { 0 };
	auto_error err = { 0 };

	(void)state;
	assert_int_equal(receive_claiming(UINT32_MAX, &message, &err), -1);
	assert_error_says(&err, "larger than the limit");
	assert_int_equal(receive_claiming(4, &message, &err), -1);
	assert_int_equal(err.errnum, EPIPE);
	assert_int_equal(receive_claiming(3, &message, &err), 0);
	assert_string_equal(message.fields.items[0], "abc");
}

static void a_socket_works_in_a_folder_with_a_long_path(void **state)
{
	auto_free char *name = str_format("%0200d", 0);
	AUTO(wire_message) message = { 0 };

	(void)state;
	assert_int_equal(fs_mkdirs(AT_FDCWD, name, 0700, NULL), 0);
	auto_close int dir = fs_open_dir(AT_FDCWD, name, NULL);
	assert_int_equal(wire_connect(dir, "socket", NULL), -1);
	auto_close int listener = wire_listen(dir, "socket", NULL);
	auto_close int client = wire_connect(dir, "socket", NULL);
	assert_int_equal(wire_send(client, 5, NULL, NULL, 0, NULL), 0);
	auto_close int server = accept(listener, NULL, NULL);
	assert_int_equal(wire_receive(server, &message, NULL), 0);
	assert_int_equal(message.type, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_and_descriptors_arrive_with_their_own_message),
		cmocka_unit_test(a_malformed_message_does_no_harm),
		scratch_test(a_socket_works_in_a_folder_with_a_long_path),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
