#include "sessions/messages/status_socket.h"

#include <poll.h>

#include "base/fs.h"
#include "base/json.h"
#include "base/str.h"
#include "sessions/presets/record.h"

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

int hook_parse_status(const char *word, enum status *status, struct error *err)
{
	for (*status = 0; status_names[*status]; (*status)++)
		if (status_protects(*status) && str_eq(word, status_names[*status]))
			return 0;
	return err_usage(err, "'%s' cannot be reported: use running, needs_input or active",
			 str_or(word, ""));
}

char *hook_find_conversation(const char *json, size_t len)
{
	static const char *const keys[] = { "session_id", "thread-id", "thread_id", "sessionId" };
	auto_json cJSON *root = NULL;

	if (json_parse(json, len, &root, NULL) < 0 || !cJSON_IsObject(root))
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		const char *id = json_get_string(root, keys[i]);

		if (id && agent_conversation_is_valid(id))
			return str_dup(id);
	}
	return NULL;
}
