#include "sessions/supervisor/delivery.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "sessions/agents/launch.h"
#include "sessions/messages/activity.h"
#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"
#include "sessions/work/outlook.h"

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum {
	/* An Enter that comes with a paste is taken for part of it. */
	ENTER_DELAY_MS = 300,
	ENTER_AGAIN_MS = 2000,
	ENTERS_MAX = 3,
	ECHO_MS = 500,
};

static void paste(const struct typist *typist, const struct message_row *message)
{
	struct console *console = typist->console;
	auto_free char *wording = inbox_wording(message);
	auto_free char *text = inbox_with_notices(typist->session, wording);
	auto_buf keys = { 0 };

	if (console_takes_paste(console)) {
		buf_format(&keys, PASTE_START "%s" PASTE_END, text);
	} else {
		/* As keys, these would submit half a message, or complete a word. */
		for (char *at = text; (at = strpbrk(at, "\n\t"));)
			*at = ' ';
		buf_add_str(&keys, text);
	}
	console_type(console, keys.data, keys.len);
}

static int paste_next(struct typist *typist, struct activity *activity, enum typing typing,
		      int64_t now, struct error *err)
{
	AUTO(message_row) message = { 0 };

	if (typing <= typist->drained)
		return 0;
	if (db_message_claim(typist->db, typist->session->row.id, typing == TYPING_STEER, &message,
			     err) < 0)
		return -1;
	if (!message.id) {
		typist->drained = typing;
		return 0;
	}
	paste(typist, &message);
	activity_note_input(activity, now);
	typist->phase = TYPIST_PASTED;
	typist->steers = message.steer;
	typist->typed_at = now;
	typist->enters = 0;
	return 0;
}

static void press_enter(struct typist *typist, struct activity *activity, int64_t now)
{
	console_type(typist->console, "\r", 1);
	activity_note_input(activity, now);
	typist->typed_at = now;
	typist->enters++;
}

static int submit(struct typist *typist, struct activity *activity, struct stance stance,
		  int64_t now, struct error *err)
{
	if (console_is_typing(typist->console))
		typist->typed_at = now;
	if (now - typist->typed_at < ENTER_DELAY_MS ||
	    stance.typing < (typist->steers ? TYPING_STEER : TYPING_ANY))
		return 0;
	/* Recorded first: after a crash, a message that the agent may have acted on must not
	 * repeat. */
	if (db_messages_mark_delivered(typist->db, typist->session->row.id, err) < 0)
		return -1;
	press_enter(typist, activity, now);
	typist->phase = stance.status == SESSION_RUNNING ? TYPIST_IN_TURN : TYPIST_ENTERED;
	return 0;
}

static void await_turn(struct typist *typist, struct activity *activity, struct stance stance,
		       int64_t now)
{
	if (activity->reported_at > typist->typed_at || stance.status == SESSION_RUNNING) {
		typist->phase = TYPIST_IN_TURN;
		return;
	}
	if (stance.typing != TYPING_ANY || now - typist->typed_at < ENTER_AGAIN_MS)
		return;
	/* Either may have put something other than the prompt on the screen. */
	bool may_have_moved_on =
		activity->last_key > typist->typed_at ||
		(!activity->reports_running && activity->last_output > typist->typed_at + ECHO_MS);
	if (typist->enters < ENTERS_MAX && !may_have_moved_on)
		press_enter(typist, activity, now);
	else if (activity->reports_running && now - typist->typed_at >= ACTIVITY_SILENCE_MS)
		typist->phase = TYPIST_IN_TURN; /* it began no turn, as with a slash command */
}

/* Take the next step that `stance` allows. After a failure, the next call tries it again. */
static int typist_step(struct typist *typist, struct activity *activity, struct stance stance,
		       int64_t now, struct error *err)
{
	if (typist->phase == TYPIST_PASTED)
		return submit(typist, activity, stance, now, err);
	if (typist->phase == TYPIST_ENTERED)
		await_turn(typist, activity, stance, now);
	if (typist->phase == TYPIST_IN_TURN && stance.status == SESSION_ACTIVE) {
		if (db_messages_finish(typist->db, typist->session->row.id, err) < 0)
			return -1;
		typist->phase = TYPIST_IDLE;
	}
	/* An agent that says nothing about its turns can be steered in one all the same. */
	if (typist->phase == TYPIST_ENTERED)
		return now - typist->typed_at < ACTIVITY_SILENCE_MS || stance.typing == TYPING_NEVER
			       ? 0
			       : paste_next(typist, activity, TYPING_STEER, now, err);
	return paste_next(typist, activity, stance.typing, now, err);
}

/* When time alone may next give it something to do, after a step at `now`; or INT64_MAX. */
static int64_t typist_next_step(const struct typist *typist, int64_t now)
{
	/* Typing is itself input, which may have changed the stance. */
	if (typist->typed_at == now)
		return now;
	int64_t waited = now - typist->typed_at;
	if (typist->phase == TYPIST_PASTED && waited < ENTER_DELAY_MS)
		return typist->typed_at + ENTER_DELAY_MS;
	if (typist->phase != TYPIST_ENTERED || waited >= ACTIVITY_SILENCE_MS)
		return INT64_MAX;
	return typist->typed_at + (waited < ENTER_AGAIN_MS ? ENTER_AGAIN_MS : ACTIVITY_SILENCE_MS);
}

enum {
	TICK_MS = 100, /* the least time between two looks, unless the status socket rings */
	RETRY_MS = 1000,
	ANNOUNCE_GAP_MS = 1000, /* so that an agent cannot flood the host with commands */
	CALLS_PER_TICK = 32,
	CALL_MAX_BYTES = 1024,
	CALL_PATIENCE_MS = 1000,
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
};

static void warn(struct delivery *delivery, const char *attempt, const struct error *err)
{
	auto_free char *text = str_format("cannot %s: %s", attempt, err->message);

	if (!strv_has(&delivery->warnings, text))
		trace_problem(text);
	strv_add_unique(&delivery->warnings, text);
}

void delivery_open(struct delivery *delivery, struct store *store, const struct session *session)
{
	auto_error err = { 0 };
	auto_close int folder = fs_open_dir(AT_FDCWD, session->space.dir, &err);

	*delivery = (struct delivery){ .store = store, .session = session, .hold = -1 };
	delivery->listener = folder < 0 ? -1 : wire_listen(folder, STATUS_SOCKET_NAME, &err);
	if (delivery->listener < 0)
		warn(delivery, "listen for the agent's reports", &err);
	else
		fcntl(delivery->listener, F_SETFL, O_NONBLOCK);
}

void delivery_checkpoint(struct delivery *delivery, enum checkpoint_cause cause)
{
	auto_error err = { 0 };

	delivery->owes_checkpoint = false;
	if (session_checkpoint(delivery->store, delivery->session, cause, &delivery->warnings,
			       &err) < 0)
		warn(delivery, "make a checkpoint", &err);
}

bool delivery_is_held(struct delivery *delivery)
{
	struct pollfd hang_up = { .fd = delivery->hold, .events = POLLIN };

	if (delivery->hold >= 0 && poll(&hang_up, 1, 0) > 0)
		fd_close(&delivery->hold);
	return delivery->hold >= 0;
}

static bool is_between_turns(const struct delivery *delivery)
{
	enum typist_phase phase = delivery->typist.phase;

	return activity_turn_has_ended(&delivery->activity) && phase != TYPIST_PASTED &&
	       (phase != TYPIST_ENTERED ||
		delivery->activity.reported_at > delivery->typist.typed_at);
}

int64_t delivery_idle_since(const struct delivery *delivery)
{
	const struct activity *activity = &delivery->activity;
	bool is_idle = delivery->console && is_between_turns(delivery) && delivery->hold < 0 &&
		       delivery->typist.drained == TYPING_ANY &&
		       activity->last_key <= activity->submitted_at;

	return is_idle ? activity->reported_at : NEVER;
}

/* The new lock comes before the old one goes, so that no reader finds neither. */
static void publish(struct delivery *delivery, enum status status)
{
	static const enum lock_kind kinds[] = { [SESSION_ACTIVE] = LOCK_PROMPT,
						[SESSION_RUNNING] = LOCK_WORKING,
						[SESSION_NEEDS_INPUT] = LOCK_QUESTION };
	struct lock fresh = { 0 };

	if (delivery->status_lock.store && delivery->status_lock.kind == kinds[status])
		return;
	lock_take_if_free(&fresh, delivery->store, kinds[status], delivery->session->row.id);
	lock_free(&delivery->status_lock);
	delivery->status_lock = fresh;
}

static void reset(struct delivery *delivery, struct console *console)
{
	delivery->console = console;
	delivery->activity =
		(struct activity){ .started_at = clock_ms(),
				   .has_terminal = console && console_is_terminal(console) };
	delivery->typist = (struct typist){ .db = &delivery->store->db,
					    .session = delivery->session,
					    .console = console };
	str_take(&delivery->conversation, NULL);
	lock_free(&delivery->status_lock);
}

void delivery_run_started(struct delivery *delivery, struct console *console)
{
	struct db *db = &delivery->store->db;
	int64_t id = delivery->session->row.id;
	/* Any other message that is processing was left by a process that died. */
	bool has_message = delivery->follow_up || lock_is_held(delivery->store, LOCK_DELIVERY, id);
	auto_error err = { 0 };

	reset(delivery, console);
	delivery->follow_up = 0;
	delivery->began_with_message = has_message;
	if (has_message)
		delivery->typist.phase = TYPIST_IN_TURN;
	if ((has_message ? db_messages_mark_delivered(db, id, &err)
			 : db_messages_settle(db, id, &err)) < 0)
		warn(delivery, "record a message's delivery", &err);
}

/* Leaves `next` empty if no message waits. */
static int follow_up(struct delivery *delivery, struct strv *next, struct error *err)
{
	struct db *db = &delivery->store->db;
	AUTO(message_row) message = { 0 };

	if (db_message_claim(db, delivery->session->row.id, false, &message, err) < 0)
		return -1;
	if (!message.id)
		return 0;
	auto_free char *wording = inbox_wording(&message);
	auto_free char *text = inbox_with_notices(delivery->session, wording);
	if (launch_follow_up(delivery->session, text, next, err) < 0) {
		strv_free(next);
		db_message_requeue(db, message.id, NULL);
		return -1;
	}
	delivery->follow_up = message.id;
	return 0;
}

static void announce(struct delivery *delivery, enum status status, int exit_code)
{
	auto_error err = { 0 };

	if (announce_status(delivery->session, status, exit_code, &err) < 0)
		warn(delivery, "run onStatus", &err);
}

static enum status final_status(struct delivery *delivery, int exit_code)
{
	AUTO(session) now = { 0 };
	auto_error err = { 0 };

	/* A stop is recorded when it begins. */
	if (session_load(delivery->store, delivery->session->row.id, &now, &err) == 0 &&
	    now.row.run == RUN_NONE)
		return SESSION_IDLE;
	return exit_code ? SESSION_FAILED : SESSION_DONE;
}

void delivery_run_ended(struct delivery *delivery, int status, struct strv *next)
{
	struct db *db = &delivery->store->db;
	int64_t id = delivery->session->row.id;
	bool never_started = delivery->began_with_message && !delivery->activity.reported_at &&
			     (status == CANNOT_EXECUTE || status == NOT_FOUND);
	auto_error err = { 0 };

	delivery_checkpoint(delivery, CAUSE_END);
	reset(delivery, NULL);
	delivery->follow_up = 0;
	delivery->began_with_message = false;
	if ((never_started ? db_messages_take_back(db, id, &err)
			   : db_messages_settle(db, id, &err)) < 0)
		warn(delivery, "record the end of a message's turn", &err);
	/* After a failure the queue is kept, since the next turn would probably fail as well. */
	else if (next && status == 0 && follow_up(delivery, next, &err) < 0)
		warn(delivery, "deliver the next message", &err);
	if (!delivery->follow_up)
		announce(delivery, final_status(delivery, status), status);
}

int delivery_fd(const struct delivery *delivery)
{
	return delivery->store ? delivery->listener : -1;
}

static bool has_news(const struct delivery *delivery)
{
	const struct activity *activity = &delivery->activity;

	return delivery->console &&
	       (delivery->ticked_at <= activity->started_at ||
		console_last_output(delivery->console) > activity->last_output ||
		console_last_input(delivery->console) > activity->last_key);
}

int64_t delivery_deadline(const struct delivery *delivery)
{
	int64_t last = delivery->ticked_at;
	int64_t due = has_news(delivery) ? last : activity_next_change(&delivery->activity, last);

	if (delivery->console)
		due = MIN(due, typist_next_step(&delivery->typist, last));
	if (delivery->owes_checkpoint && delivery->activity.has_terminal && !delivery->needed_input)
		due = MIN(due, MAX(delivery->activity.last_output, delivery->activity.reported_at) +
				       ACTIVITY_SILENCE_MS);
	if (delivery->must_retry)
		due = MIN(due, last + RETRY_MS);
	if (delivery->owes_announcement)
		due = MIN(due, delivery->announced_at + ANNOUNCE_GAP_MS);
	return MAX(due, last + TICK_MS);
}

static void record_conversation(struct delivery *delivery, const char *id)
{
	auto_error err = { 0 };

	if (!delivery->console || !id || str_eq(id, delivery->conversation))
		return;
	if (agent_record_set_conversation(delivery->session->space.dir, id, &err) < 0)
		warn(delivery, "record the conversation", &err);
	else
		str_set(&delivery->conversation, id);
}

static enum status look(struct delivery *delivery, int64_t now, enum typing *typing)
{
	struct activity *activity = &delivery->activity;

	activity->has_request =
		lock_is_held(delivery->store, LOCK_ASKING, delivery->session->row.id);
	if (delivery->console)
		activity_observe(activity, console_last_output(delivery->console),
				 console_last_input(delivery->console));
	struct stance stance = activity_decide(activity, now);
	bool needs_input = stance.status == SESSION_NEEDS_INPUT;

	/* Before the status shows, and before the next message. Not every agent reports a turn's
	 * end. */
	if (stance.status == SESSION_RUNNING && !activity_is_silent(activity, now))
		delivery->owes_checkpoint =
			delivery->console && (activity->last_output || activity->reported_at);
	else if (delivery->owes_checkpoint && !needs_input && !delivery_is_held(delivery))
		delivery_checkpoint(delivery, CAUSE_TURN);
	/* A request shows by the gateway's own lock, which goes the moment that it is answered. */
	if (activity->reported_at)
		publish(delivery, activity->has_request ? activity->report : stance.status);
	delivery->owes_announcement =
		needs_input && (delivery->owes_announcement || !delivery->needed_input);
	delivery->needed_input = needs_input;
	*typing = stance.typing;
	return stance.status;
}

static void grant_hold(struct delivery *delivery, int connection)
{
	enum typing typing;

	look(delivery, clock_ms(), &typing);
	if (!delivery_is_held(delivery) && (!delivery->console || is_between_turns(delivery)) &&
	    wire_send(connection, STATUS_SOCKET_HOLD, delivery->is_in_use ? ARGV("in use") : NULL,
		      NULL, 0, NULL) == 0)
		delivery->hold = fcntl(connection, F_DUPFD_CLOEXEC, 0);
}

static void serve_call(struct delivery *delivery, int connection)
{
	const struct wire_limits limits = { CALL_MAX_BYTES, CALL_PATIENCE_MS };
	AUTO(wire_message) message = { 0 };
	auto_error err = { 0 };
	enum status status;
	enum typing typing;

	delivery->typist.drained = TYPING_NEVER;
	if (wire_receive_within(connection, limits, &message, &err) < 0)
		return;
	if (message.type == STATUS_SOCKET_HOLD)
		grant_hold(delivery, connection);
	if (message.type != STATUS_SOCKET_REPORT ||
	    hook_parse_status(*strv_argv(&message.fields), &status, &err) < 0)
		return;
	/* Later than an Enter of this same millisecond, which it may well be the answer to. */
	activity_report(&delivery->activity, status,
			MAX(clock_ms(), delivery->typist.typed_at + 1));
	record_conversation(delivery, message.fields.items[1]);
	delivery->owes_checkpoint = delivery->owes_checkpoint || status == SESSION_ACTIVE;
	look(delivery, clock_ms(), &typing);
}

/* False if more may be waiting. */
static bool serve_calls(struct delivery *delivery)
{
	for (int i = 0; i < CALLS_PER_TICK; i++) {
		auto_close int connection = accept4(delivery->listener, NULL, NULL, SOCK_CLOEXEC);

		if (connection < 0)
			return true;
		serve_call(delivery, connection);
	}
	return false;
}

void delivery_tick(struct delivery *delivery, bool is_readable)
{
	auto_error err = { 0 };
	struct stance stance;

	if (!delivery->store || (!is_readable && clock_ms() - delivery->ticked_at < TICK_MS))
		return;
	/* Whatever poll said: nothing may be typed while a question's report lies unread. */
	bool is_up_to_date = serve_calls(delivery) && !delivery_is_held(delivery);
	int64_t now = delivery->ticked_at = clock_ms();

	stance.status = look(delivery, now, &stance.typing);
	delivery->must_retry = !is_up_to_date;
	if (is_up_to_date && delivery->console &&
	    typist_step(&delivery->typist, &delivery->activity, stance, now, &err) < 0) {
		warn(delivery, "deliver a message", &err);
		delivery->must_retry = true;
	}
	if (delivery->owes_announcement && now - delivery->announced_at >= ANNOUNCE_GAP_MS) {
		delivery->owes_announcement = false;
		delivery->announced_at = now;
		announce(delivery, SESSION_NEEDS_INPUT, 0);
	}
}

void delivery_free(struct delivery *delivery)
{
	if (!delivery->store)
		return;
	auto_free char *socket = path_join(delivery->session->space.dir, STATUS_SOCKET_NAME);

	unlink(socket);
	fd_close(&delivery->listener);
	fd_close(&delivery->hold);
	lock_free(&delivery->status_lock);
	free(delivery->conversation);
	strv_free(&delivery->warnings);
	*delivery = (struct delivery){ 0 };
}
