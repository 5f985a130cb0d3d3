#include "sessions/messages/status_socket.h"

#include <poll.h>
#include <unistd.h>

#include "base/fs.h"

static int call(const char *folder, enum bell_message type, const char *const *fields,
		struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, err);
	auto_close int connection = dir < 0 ? -1 : wire_connect(dir, BELL_SOCKET, err);

	if (connection < 0 || wire_send(connection, type, fields, NULL, 0, err) < 0)
		return err_wrap(err, "cannot reach the session's supervisor");
	return fd_steal(&connection);
}

void bell_ring(const char *folder)
{
	auto_error ignored = { 0 };
	int connection = call(folder, BELL_LOOK, NULL, &ignored);

	fd_close(&connection);
}

int bell_report(const char *folder, enum status status, const char *conversation, struct error *err)
{
	auto_close int connection =
		call(folder, BELL_REPORT, ARGV(status_names[status], conversation), err);
	struct pollfd hang_up = { .fd = connection, .events = POLLIN };

	if (connection < 0)
		return -1;
	/* A courier that is slower still reads the report before it types anything. */
	poll(&hang_up, 1, BELL_PATIENCE_MS);
	return 0;
}
