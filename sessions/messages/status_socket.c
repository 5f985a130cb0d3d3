#include "sessions/messages/status_socket.h"

#include <poll.h>

#include "base/fs.h"

static int call(const char *folder, enum status_socket_message type, const char *const *fields,
		struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, err);
	auto_close int connection = dir < 0 ? -1 : wire_connect(dir, STATUS_SOCKET_NAME, err);

	if (connection < 0 || wire_send(connection, type, fields, NULL, 0, err) < 0)
		return err_wrap(err, "cannot reach the session's supervisor");
	return fd_steal(&connection);
}

void status_socket_wake(const char *folder)
{
	auto_error ignored = { 0 };
	int connection = call(folder, STATUS_SOCKET_LOOK, NULL, &ignored);

	fd_close(&connection);
}

int status_socket_report(const char *folder, enum status status, const char *conversation,
			 struct error *err)
{
	auto_close int connection =
		call(folder, STATUS_SOCKET_REPORT, ARGV(status_names[status], conversation), err);
	struct pollfd hang_up = { .fd = connection, .events = POLLIN };

	if (connection < 0)
		return -1;
	/* A supervisor that is slower still reads the report before it types anything. */
	poll(&hang_up, 1, STATUS_SOCKET_PATIENCE_MS);
	return 0;
}
