#include "sessions/messages/inbox.h"

#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/messages/status_socket.h"

int inbox_check_text(const char *text, struct error *err)
{
	if (strlen(text) > INBOX_MAX_BYTES)
		return err_set(err,
			       "the message is too long: it may have at most %d bytes, so put the "
			       "rest in a file in the session's tree, and name that",
			       INBOX_MAX_BYTES);
	if (!text[strspn(text, " \t\r\n")])
		return err_set(err, "the message is empty: give its text after the session's name, "
				    "or on standard input");
	auto_free char *valid = text_valid_utf8(text);
	return str_eq(valid, text) ? 0 : err_set(err, "the message is not UTF-8 text");
}

char *inbox_wording(const struct message_row *message)
{
	auto_buf text = { 0 };

	if (message->sender)
		buf_format(&text, "Message from the agent of session '%s': ", message->sender);
	for (const char *at = message->text; *at; at++)
		if (!str_starts(at, "\r\n"))
			buf_add_char(&text, *at);
	while (text.len && text.data[text.len - 1] == '\n')
		buf_truncate(&text, text.len - 1);
	return text_printable_lines(buf_str(&text));
}

#define NOTICES "notices"

enum { MAX_NOTICES = 5 };

int inbox_leave_notice(const struct session *session, const char *text, struct error *err)
{
	auto_free char *path = path_join(session->space.dir, NOTICES);
	auto_strv notices = { 0 };

	if (fs_load_list(AT_FDCWD, path, &notices, err) < 0)
		return -1;
	strv_add_owned(&notices, text_printable(text));
	return fs_save_list(AT_FDCWD, path, &notices, err);
}

char *inbox_with_notices(const struct session *session, const char *message)
{
	auto_free char *path = path_join(session->space.dir, NOTICES);
	auto_strv notices = { 0 };
	auto_buf text = { 0 };

	/* A slash command is one only at the start of a message. */
	if (*message != '/' && fs_load_list(AT_FDCWD, path, &notices, NULL) == 0 && notices.len)
		unlink(path);
	for (size_t i = notices.len > MAX_NOTICES ? notices.len - MAX_NOTICES : 0; i < notices.len;
	     i++)
		buf_format(&text, "[%s]\n", notices.items[i]);
	buf_add_str(&text, message);
	return buf_steal(&text);
}

/* Take LOCK_DELIVERY and settle what a dead process left, unless someone may be delivering. */
static int settle_if_at_rest(struct store *store, int64_t session_id, struct lock *lock,
			     struct error *err)
{
	if (lock_is_held(store, LOCK_RUN, session_id))
		return 0;
	bool taken = false;
	if (lock_try(lock, store, LOCK_DELIVERY, session_id, &taken, err) < 0)
		return -1;
	return taken ? db_messages_settle(&store->db, session_id, err) : 0;
}

/*
 * In a transaction and without the lock, which would make a `run` that starts now pass over the
 * queue. Whoever claims a message takes its lock first, and then has to wait for the transaction.
 */
static int recover(struct store *store, int64_t session_id, struct error *err)
{
	if (db_begin(&store->db, err) < 0)
		return -1;
	bool busy = lock_is_held(store, LOCK_DELIVERY, session_id) ||
		    lock_is_held(store, LOCK_RUN, session_id);
	return db_end(&store->db, busy ? 0 : db_messages_settle(&store->db, session_id, err), err);
}

int inbox_add(struct store *store, const struct session *session, struct message_row *message,
	      struct error *err)
{
	const char *name = session->row.name;
	AUTO(session) now = { 0 };

	message->created_at = time(NULL);
	if (inbox_check_text(message->text, err) < 0 ||
	    db_message_insert(&store->db, session->row.id, message, INBOX_MAX_QUEUED, err) < 0)
		return -1;
	if (message->id) {
		status_socket_wake(session->space.dir);
		return 0;
	}
	if (session_load(store, session->row.id, &now, err) < 0 ||
	    session_require_ready(&now, err) < 0)
		return -1;
	error_set(err, ERROR_FAILURE, "the queue of '%s' is full: at most %d messages may wait",
		  name, INBOX_MAX_QUEUED);
	return err_hint(err,
			"Deliver them with 'sessions run %s', or drop one with 'sessions send %s "
			"--cancel ID'.",
			name, name);
}

int inbox_answer(const struct store *store, const struct session *session, const char *text,
		 struct error *err)
{
	if (text[strspn(text, " \r\n")] && inbox_check_text(text, err) < 0)
		return -1;
	if (!lock_is_held(store, LOCK_RUN, session->row.id))
		return err_set(
			err,
			"nothing is running in session '%s', so there is no question to answer",
			session->row.name);
	return status_socket_answer(session->space.dir, text, err);
}

int inbox_amend(struct store *store, const struct session *session, int64_t id, const char *text,
		struct error *err)
{
	AUTO(message_rows) found = { 0 };
	bool changed = false;

	if ((text && inbox_check_text(text, err) < 0) || recover(store, session->row.id, err) < 0 ||
	    (id > 0 && db_messages_find(&store->db, session->row.id, id, &found, err) < 0))
		return -1;
	if (!found.len) {
		error_set(err, ERROR_FAILURE, "session '%s' has no message %lld", session->row.name,
			  (long long)id);
		return err_hint(err, "'sessions queue %s' lists them.", session->row.name);
	}
	if (db_message_amend(&store->db, id, text, &changed, err) < 0)
		return -1;
	if (changed)
		return 0;
	/* One that was queued a moment ago has been claimed since. */
	enum mail_state state = found.items->state;
	error_set(err, ERROR_REFUSED, "message %lld is already %s, so it cannot be %s",
		  (long long)id, mail_state_name(state == MAIL_QUEUED ? MAIL_PROCESSING : state),
		  text ? "replaced" : "cancelled");
	return err_hint(err, "Send another: sessions send %s TEXT", session->row.name);
}

int inbox_list(struct store *store, const struct session *session, struct message_rows *messages,
	       struct error *err)
{
	if (recover(store, session->row.id, err) < 0)
		return -1;
	return db_messages_find(&store->db, session->row.id, 0, messages, err);
}

int inbox_take(struct store *store, int64_t session_id, struct taken_message *taken,
	       struct error *err)
{
	AUTO(message_row) message = { 0 };

	taken_message_free(taken);
	if (settle_if_at_rest(store, session_id, &taken->lock, err) < 0 ||
	    (taken->lock.store &&
	     db_message_claim(&store->db, session_id, false, &message, err) < 0))
		return -1;
	if (!message.id) {
		lock_free(&taken->lock);
		return 0;
	}
	taken->id = message.id;
	taken->text = inbox_wording(&message);
	return 0;
}

int inbox_put_back(struct store *store, struct taken_message *taken, struct error *err)
{
	int64_t session_id = taken->lock.id;
	int result = 0;

	/*
	 * A run that is live got in ahead of ours, and was taken for it. Otherwise the record is
	 * right: it says delivered if the agent had started before its supervisor was lost.
	 */
	if (taken->text)
		result = lock_is_held(store, LOCK_RUN, session_id)
				 ? db_message_requeue(&store->db, taken->id, err)
				 : db_messages_settle(&store->db, session_id, err);
	taken_message_free(taken);
	return result;
}

void taken_message_free(struct taken_message *taken)
{
	lock_free(&taken->lock);
	str_take(&taken->text, NULL);
	taken->id = 0;
}
