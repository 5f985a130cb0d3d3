#include "sessions/supervisor/delivery.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/agents/launch.h"
#include "sessions/messages/announce.h"
#include "sessions/messages/hook.h"
#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"
#include "sessions/supervisor/syncer.h"

enum {
	TICK_MS = 100, /* the least time between two looks, unless the bell rings */
	RETRY_MS = 1000,
	ANNOUNCE_GAP_MS = 1000, /* so that an agent cannot flood the host with commands */
	CALLS_PER_TICK = 32,
	CALL_MAX_BYTES = 1024,
	CALL_PATIENCE_MS = 1000,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

static void warn(struct courier *courier, const char *attempt, const struct error *err)
{
	auto_free char *text = str_format("cannot %s: %s", attempt, err->message);

	strv_add_unique(&courier->warnings, text);
}

void courier_open(struct courier *courier, struct store *store, const struct session *session)
{
	auto_error err = { 0 };
	auto_close int folder = fs_open_dir(AT_FDCWD, session->space.dir, &err);

	*courier = (struct courier){ .store = store, .session = session };
	courier->listener = folder < 0 ? -1 : wire_listen(folder, BELL_SOCKET, &err);
	if (courier->listener < 0)
		warn(courier, "listen for the agent's reports", &err);
	else
		fcntl(courier->listener, F_SETFL, O_NONBLOCK);
}

/* The new lock comes before the old one goes, so that no reader finds neither. */
static void publish(struct courier *courier, enum status status)
{
	static const enum lock_kind kinds[] = { [SESSION_ACTIVE] = LOCK_PROMPT,
						[SESSION_RUNNING] = LOCK_WORKING,
						[SESSION_NEEDS_INPUT] = LOCK_QUESTION };
	struct lock fresh = { 0 };

	if (courier->status_lock.store && courier->status_lock.kind == kinds[status])
		return;
	lock_take_if_free(&fresh, courier->store, kinds[status], courier->session->row.id);
	lock_free(&courier->status_lock);
	courier->status_lock = fresh;
}

static void reset(struct courier *courier, struct console *console)
{
	courier->console = console;
	courier->activity =
		(struct activity){ .started_at = clock_ms(),
				   .has_terminal = console && console_is_terminal(console) };
	courier->typist = (struct typist){ .db = &courier->store->db,
					   .session_id = courier->session->row.id,
					   .console = console };
	str_take(&courier->conversation, NULL);
	lock_free(&courier->status_lock);
}

void courier_run_started(struct courier *courier, struct console *console)
{
	struct db *db = &courier->store->db;
	int64_t id = courier->session->row.id;
	/* Any other message that is processing was left by a process that died. */
	bool has_message = courier->follow_up || lock_is_held(courier->store, LOCK_DELIVERY, id);
	auto_error err = { 0 };

	reset(courier, console);
	courier->follow_up = 0;
	courier->began_with_message = has_message;
	if (has_message)
		courier->typist.phase = TYPIST_IN_TURN;
	if ((has_message ? db_messages_mark_delivered(db, id, &err)
			 : db_messages_settle(db, id, &err)) < 0)
		warn(courier, "record a message's delivery", &err);
}

/* Leaves `next` empty if no message waits. */
static int follow_up(struct courier *courier, struct strv *next, struct error *err)
{
	struct db *db = &courier->store->db;
	AUTO(message_row) message = { 0 };

	if (db_message_claim(db, courier->session->row.id, false, &message, err) < 0)
		return -1;
	if (!message.id)
		return 0;
	auto_free char *text = inbox_wording(&message);
	if (launch_follow_up(courier->session, text, next, err) < 0) {
		strv_free(next);
		db_message_requeue(db, message.id, NULL);
		return -1;
	}
	courier->follow_up = message.id;
	return 0;
}

static void announce(struct courier *courier, enum status status, int exit_code)
{
	auto_error err = { 0 };

	if (announce_status(courier->session, status, exit_code, &err) < 0)
		warn(courier, "run onStatus", &err);
}

static enum status final_status(struct courier *courier, int exit_code)
{
	AUTO(session) now = { 0 };
	auto_error err = { 0 };

	/* A stop is recorded when it begins. */
	if (session_load(courier->store, courier->session->row.id, &now, &err) == 0 &&
	    now.row.run == RUN_NONE)
		return SESSION_IDLE;
	return exit_code ? SESSION_FAILED : SESSION_DONE;
}

void courier_run_ended(struct courier *courier, int status, struct strv *next)
{
	struct db *db = &courier->store->db;
	int64_t id = courier->session->row.id;
	bool never_started = courier->began_with_message && !courier->activity.reported_at &&
			     (status == CANNOT_EXECUTE || status == NOT_FOUND);
	auto_error err = { 0 };

	reset(courier, NULL);
	courier->follow_up = 0;
	courier->began_with_message = false;
	if ((never_started ? db_messages_take_back(db, id, &err)
			   : db_messages_settle(db, id, &err)) < 0)
		warn(courier, "record the end of a message's turn", &err);
	/* After a failure the queue is kept, since the next turn would probably fail as well. */
	else if (next && status == 0 && follow_up(courier, next, &err) < 0)
		warn(courier, "deliver the next message", &err);
	if (!courier->follow_up)
		announce(courier, final_status(courier, status), status);
}

int courier_fd(const struct courier *courier)
{
	return courier->store ? courier->listener : -1;
}

static bool has_news(const struct courier *courier)
{
	const struct activity *activity = &courier->activity;

	return courier->console && (courier->ticked_at <= activity->started_at ||
				    console_last_output(courier->console) > activity->last_output ||
				    console_last_input(courier->console) > activity->last_key);
}

int64_t courier_deadline(const struct courier *courier)
{
	int64_t last = courier->ticked_at;
	int64_t due = has_news(courier) ? last : activity_next_change(&courier->activity, last);

	if (courier->console)
		due = MIN(due, typist_next_step(&courier->typist, last));
	if (courier->must_retry)
		due = MIN(due, last + RETRY_MS);
	if (courier->owes_announcement)
		due = MIN(due, courier->announced_at + ANNOUNCE_GAP_MS);
	return MAX(due, last + TICK_MS);
}

static void record_conversation(struct courier *courier, const char *id)
{
	auto_error err = { 0 };

	if (!courier->console || !id || str_eq(id, courier->conversation))
		return;
	if (agent_record_set_conversation(courier->session->space.dir, id, &err) < 0)
		warn(courier, "record the conversation", &err);
	else
		str_set(&courier->conversation, id);
}

static enum status look(struct courier *courier, int64_t now, enum typing *typing)
{
	struct activity *activity = &courier->activity;

	activity->has_request = lock_is_held(courier->store, LOCK_ASKING, courier->session->row.id);
	if (courier->console)
		activity_observe(activity, console_last_output(courier->console),
				 console_last_input(courier->console));
	struct stance stance = activity_decide(activity, now);
	bool needs_input = stance.status == SESSION_NEEDS_INPUT;

	/* A request shows by the gateway's own lock, which goes the moment that it is answered. */
	if (activity->reported_at)
		publish(courier, activity->has_request ? activity->report : stance.status);
	courier->owes_announcement =
		needs_input && (courier->owes_announcement || !courier->needed_input);
	courier->needed_input = needs_input;
	*typing = stance.typing;
	return stance.status;
}

static void serve_call(struct courier *courier, int connection)
{
	const struct wire_limits limits = { CALL_MAX_BYTES, CALL_PATIENCE_MS };
	AUTO(wire_message) message = { 0 };
	auto_error err = { 0 };
	enum status status;
	enum typing typing;

	courier->typist.drained = TYPING_NEVER;
	if (wire_receive_within(connection, limits, &message, &err) < 0 ||
	    message.type != BELL_REPORT ||
	    hook_parse_status(*strv_argv(&message.fields), &status, &err) < 0)
		return;
	/* Later than an Enter of this same millisecond, which it may well be the answer to. */
	activity_report(&courier->activity, status, MAX(clock_ms(), courier->typist.typed_at + 1));
	record_conversation(courier, message.fields.items[1]);
	look(courier, clock_ms(), &typing);
}

/* False if more may be waiting. */
static bool serve_calls(struct courier *courier)
{
	for (int i = 0; i < CALLS_PER_TICK; i++) {
		auto_close int connection = accept4(courier->listener, NULL, NULL, SOCK_CLOEXEC);

		if (connection < 0)
			return true;
		serve_call(courier, connection);
	}
	return false;
}

void courier_tick(struct courier *courier, bool is_readable)
{
	auto_error err = { 0 };
	struct stance stance;

	if (!courier->store || (!is_readable && clock_ms() - courier->ticked_at < TICK_MS))
		return;
	/* Whatever poll said: nothing may be typed while a question's report lies unread. */
	bool is_up_to_date = serve_calls(courier);
	int64_t now = courier->ticked_at = clock_ms();

	stance.status = look(courier, now, &stance.typing);
	courier->must_retry = !is_up_to_date;
	if (is_up_to_date && courier->console &&
	    typist_step(&courier->typist, &courier->activity, stance, now, &err) < 0) {
		warn(courier, "deliver a message", &err);
		courier->must_retry = true;
	}
	if (courier->owes_announcement && now - courier->announced_at >= ANNOUNCE_GAP_MS) {
		courier->owes_announcement = false;
		courier->announced_at = now;
		announce(courier, SESSION_NEEDS_INPUT, 0);
	}
}

void courier_free(struct courier *courier)
{
	if (!courier->store)
		return;
	auto_free char *socket = path_join(courier->session->space.dir, BELL_SOCKET);

	unlink(socket);
	fd_close(&courier->listener);
	lock_free(&courier->status_lock);
	free(courier->conversation);
	strv_free(&courier->warnings);
	*courier = (struct courier){ 0 };
}
