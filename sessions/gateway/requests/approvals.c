#include "sessions/gateway/requests/approvals.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/wire.h"
#include "sessions/store/locks.h"

enum { PATIENCE_MS = 30 * 1000 };

enum entry_field {
	FIELD_ID,
	FIELD_ASKED_AT,
	FIELD_REQUEST,
};

static int call(const struct session *session, enum approvals_message type, const char *id,
		struct error *err)
{
	auto_close int folder = fs_open_dir(AT_FDCWD, session->space.dir, err);
	auto_close int socket = folder < 0 ? -1 : wire_connect(folder, APPROVALS_SOCKET, err);

	if (socket < 0 || wire_send(socket, type, ARGV(id), NULL, 0, err) < 0)
		return -1;
	return fd_steal(&socket);
}

static int receive(int socket, struct wire_message *message, struct error *err)
{
	return wire_receive_within(socket, (struct wire_limits){ WIRE_MAX_BYTES, PATIENCE_MS },
				   message, err);
}

static int take_entry(const struct wire_message *entry, struct open_request *waiting,
		      struct error *err)
{
	const char *const *fields = strv_argv(&entry->fields);
	int64_t asked_at = 0;

	if (entry->type != APPROVALS_ENTRY || entry->fields.len < FIELD_REQUEST ||
	    !str_to_int(fields[FIELD_ASKED_AT], &asked_at))
		return err_set(err, "its gateway's answer is malformed");
	waiting->id = str_dup(fields[FIELD_ID]);
	waiting->asked_at = (time_t)asked_at;
	return request_parse(fields + FIELD_REQUEST, &waiting->request, err);
}

static int read_list(const struct session *session, struct open_requests *list, struct error *err)
{
	auto_close int socket = call(session, APPROVALS_LIST, NULL, err);
	AUTO(wire_message) message = { 0 };

	while (socket >= 0 && receive(socket, &message, err) == 0) {
		AUTO(open_request) waiting = { 0 };

		if (message.type == APPROVALS_DONE)
			return 0;
		if (take_entry(&message, &waiting, err) < 0)
			return -1;
		*VEC_PUSH(list) = waiting;
		waiting = (struct open_request){ 0 };
	}
	return -1;
}

static bool gateway_is_gone(const struct error *err)
{
	return err->errnum == ENOENT || err->errnum == ECONNREFUSED || err->errnum == EPIPE;
}

int approvals_list(const struct store *store, const struct session *session,
		   struct open_requests *list, struct error *err)
{
	if (!lock_is_held(store, LOCK_ASKING, session->row.id) ||
	    read_list(session, list, err) == 0)
		return 0;
	if (!gateway_is_gone(err))
		return err_wrap(err, "cannot list the requests of session '%s'", session->row.name);
	error_free(err);
	return 0;
}

static int not_waiting(const char *id, struct error *err)
{
	error_set(err, ERROR_FAILURE,
		  "no request '%s' is waiting: it was already answered or withdrawn, or never made",
		  id);
	return err_hint(err, "See those that wait: sessions requests --all");
}

int approvals_find(struct store *store, const char *id, struct session *session,
		   struct open_request *waiting, struct error *err)
{
	auto_free char *number = str_ndup(id, strcspn(id, "-"));
	struct session_filter filter = { 0 };
	AUTO(sessions) owners = { 0 };
	AUTO(open_requests) list = { 0 };

	if (str_to_int(number, &filter.id) && filter.id > 0 &&
	    sessions_load(store, &filter, &owners, err) < 0)
		return -1;
	if (owners.len && approvals_list(store, owners.items, &list, err) < 0)
		return -1;
	VEC_EACH(each, &list) {
		if (!str_eq(each->id, id))
			continue;
		*waiting = *each;
		*each = (struct open_request){ 0 };
		return session_load(store, filter.id, session, err);
	}
	return not_waiting(id, err);
}

int approvals_answer(const struct session *session, const char *id, enum approvals_message answer,
		     struct error *err)
{
	auto_close int socket = call(session, answer, id, err);
	AUTO(wire_message) reply = { 0 };

	if ((socket < 0 || receive(socket, &reply, err) < 0) && !gateway_is_gone(err))
		return err_wrap(err, "cannot answer request '%s'", id);
	return reply.type == APPROVALS_DONE ? 0 : not_waiting(id, err);
}

void open_request_free(struct open_request *waiting)
{
	str_take(&waiting->id, NULL);
	request_free(&waiting->request);
}

void open_requests_free(struct open_requests *list)
{
	VEC_EACH(waiting, list)
		open_request_free(waiting);
	VEC_FREE(list);
}
