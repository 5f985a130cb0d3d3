#include "sessions/messages/status_socket.h"

#include <poll.h>

#include "base/fs.h"
#include "base/str.h"

static int call(const char *folder, enum status_socket_message type, const char *const *fields,
		struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, err);
	auto_close int connection = dir < 0 ? -1 : wire_connect(dir, STATUS_SOCKET_NAME, err);

	if (connection < 0 || wire_send(connection, type, fields, NULL, 0, err) < 0)
		return err_wrap(err, "cannot reach the session's supervisor");
	return fd_steal(&connection);
}

static int receive(int connection, int patience_ms, struct wire_message *reply, struct error *err)
{
	if (wire_receive_within(connection, (struct wire_limits){ WIRE_MAX_BYTES, patience_ms },
				reply, err) < 0)
		return err_wrap(
			err,
			"the session's supervisor is busy, has ended, or is of an older release");
	return reply->type == STATUS_SOCKET_FAILED
		       ? err_set(err, "%s", str_or(*strv_argv(&reply->fields), ""))
		       : 0;
}

void status_socket_wake(const char *folder)
{
	auto_error ignored = { 0 };
	int connection = call(folder, STATUS_SOCKET_LOOK, NULL, &ignored);

	fd_close(&connection);
}

int status_socket_report(const char *folder, const struct agent_report *report, struct error *err)
{
	auto_strv fields = { 0 };

	agent_report_encode(report, &fields);
	auto_close int connection = call(folder, STATUS_SOCKET_REPORT, strv_argv(&fields), err);
	struct pollfd hang_up = { .fd = connection, .events = POLLIN };

	if (connection < 0)
		return -1;
	/* A supervisor that is slower still reads the report before it types anything. */
	poll(&hang_up, 1, STATUS_SOCKET_PATIENCE_MS);
	return 0;
}

int status_socket_hold(const char *folder, bool *is_in_use)
{
	auto_error ignored = { 0 };
	auto_close int connection = call(folder, STATUS_SOCKET_HOLD, NULL, &ignored);
	AUTO(wire_message) reply = { 0 };

	if (connection < 0 || wire_receive(connection, &reply, &ignored) < 0)
		return -1;
	*is_in_use = reply.fields.len;
	return fd_steal(&connection);
}

int status_socket_screen(const char *folder, int patience_ms, struct strv *lines, struct error *err)
{
	auto_close int connection = call(folder, STATUS_SOCKET_SCREEN, NULL, err);
	AUTO(wire_message) reply = { 0 };

	if (connection < 0 || receive(connection, patience_ms, &reply, err) < 0)
		return -1;
	strv_add_all(lines, strv_argv(&reply.fields));
	return 0;
}

int status_socket_answer(const char *folder, const char *text, struct error *err)
{
	auto_close int connection = call(folder, STATUS_SOCKET_ANSWER, ARGV(text), err);
	AUTO(wire_message) reply = { 0 };

	return connection < 0 ? -1 : receive(connection, 0, &reply, err);
}
