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
#include "sessions/gateway/requests/approvals.h"
#include "sessions/messages/announce.h"
#include "sessions/messages/dialog.h"
#include "sessions/messages/inbox.h"
#include "sessions/messages/status_socket.h"
#include "sessions/work/outlook.h"

enum {
	TICK_MS = 100, /* the least time between two looks, unless the status socket rings */
	RETRY_MS = 1000,
	ANNOUNCE_GAP_MS = 1000, /* so that an agent cannot flood the host with commands */
	CALLS_PER_TICK = 32,
	WORKING_MS = 2000, /* after output, in which an agent that is in a turn takes no answer */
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

	*delivery = (struct delivery){
		.store = store, .session = session, .hold = -1, .status = SESSION_RUNNING
	};
	delivery->listener = folder < 0 ? -1 : wire_listen(folder, STATUS_SOCKET_NAME, &err);
	if (delivery->listener < 0)
		warn(delivery, "listen for the agent's reports", &err);
	else
		fcntl(delivery->listener, F_SETFL, O_NONBLOCK);
}

/* A failure becomes a warning. */
static void delivery_checkpoint(struct delivery *delivery, enum checkpoint_cause cause)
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
	typist_free(&delivery->typist);
	screen_watch_free(&delivery->watch);
	str_take(&delivery->hook_question, NULL);
	str_take(&delivery->wait.question, NULL);
	delivery->wait = (struct wait_row){ 0 };
	delivery->status = SESSION_RUNNING;
	delivery->is_in_turn = false;
	lock_free(&delivery->deaf_lock);
	delivery->typist = (struct typist){ .db = &delivery->store->db,
					    .session = delivery->session,
					    .console = console };
	str_take(&delivery->conversation, NULL);
	lock_free(&delivery->status_lock);
}

void delivery_run_starts(struct delivery *delivery)
{
	delivery_checkpoint(delivery, CAUSE_START);
	/* Any other message that is processing was left by a process that died. */
	delivery->client_has_message =
		lock_is_held(delivery->store, LOCK_DELIVERY, delivery->session->row.id);
}

void delivery_run_started(struct delivery *delivery, struct console *console, bool has_prompt)
{
	struct db *db = &delivery->store->db;
	int64_t id = delivery->session->row.id;
	bool has_message = delivery->follow_up || delivery->client_has_message;
	auto_error err = { 0 };

	reset(delivery, console);
	delivery->follow_up = 0;
	delivery->began_with_message = delivery->typist.awaits_sign = has_message;
	delivery->is_in_turn = has_prompt;
	if (console_is_terminal(console))
		screen_watch_start(&delivery->watch, delivery->session, has_prompt);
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

static void tell_user(struct delivery *delivery, struct announcement news)
{
	auto_error err = { 0 };

	if (announce(delivery->session, &news, &err) < 0)
		warn(delivery, news.ends_turn ? "run onTurn" : "run onStatus", &err);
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
	/* A headless agent's turn is its whole run, whether or not it has hooks. */
	if (delivery->owes_turn_announcement ||
	    (delivery->is_in_turn && !delivery->activity.has_terminal))
		tell_user(delivery,
			  (struct announcement){ true, status ? SESSION_FAILED : SESSION_DONE,
						 status, NULL });
	delivery->owes_turn_announcement = false;
	if (delivery->began_with_message && !delivery->activity.has_terminal && !status)
		db_messages_confirm(db, id, 0, NULL);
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
		tell_user(delivery, (struct announcement){ .status = final_status(delivery, status),
							   .exit_code = status });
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

	if (delivery->console && !delivery->is_stopping)
		due = MIN(due, typist_next_step(&delivery->typist, last));
	due = MIN(due, screen_watch_deadline(&delivery->watch, &delivery->activity));
	if (delivery->owes_checkpoint && delivery->activity.has_terminal &&
	    delivery->status != SESSION_NEEDS_INPUT)
		due = MIN(due, MAX(delivery->activity.last_output, delivery->activity.reported_at) +
				       ACTIVITY_SILENCE_MS);
	if (delivery->must_retry)
		due = MIN(due, last + RETRY_MS);
	if (delivery->owes_announcement || delivery->owes_turn_announcement)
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

static char *find_question(struct delivery *delivery)
{
	AUTO(open_requests) requests = { 0 };
	auto_error ignored = { 0 };
	auto_strv screen = { 0 };

	if (delivery->activity.has_request) {
		approvals_list(delivery->store, delivery->session, &requests, &ignored);
		auto_free char *summary =
			requests.len ? request_summary(&requests.items->request) : NULL;
		return dialog_tidy(str_or(summary, ""));
	}
	if (delivery->hook_question || !delivery->console)
		return str_dup(delivery->hook_question);
	typist_read_screen(&delivery->typist, &screen);
	return dialog_question(&screen);
}

/* For `list` and the board, and before the status shows. */
static void record_wait(struct delivery *delivery, enum status status, int64_t now)
{
	struct wait_row *old = &delivery->wait;
	auto_free char *question = status == SESSION_NEEDS_INPUT ? find_question(delivery) : NULL;
	struct wait_row wait = { old->since, question,
				 typist_missed_message(&delivery->typist, now) };
	auto_error err = { 0 };

	if (status != delivery->status)
		wait.since = status == SESSION_RUNNING ? 0 : time(NULL);
	if (wait.since == old->since && str_eq(question, old->question) &&
	    wait.missed_message == old->missed_message)
		return;
	if (db_session_set_wait(&delivery->store->db, delivery->session->row.id, &wait, &err) < 0)
		warn(delivery, "record what the agent waits for", &err);
	free(old->question);
	*old = wait;
	question = NULL;
}

static void show_stance(struct delivery *delivery, struct stance stance, int64_t now)
{
	const struct activity *activity = &delivery->activity;
	bool needs_input = stance.status == SESSION_NEEDS_INPUT;
	bool is_deaf = stance.status == SESSION_ACTIVE &&
		       ((stance.typing == TYPING_NEVER && !activity_turn_has_ended(activity)) ||
			(delivery->typist.phase == TYPIST_ENTERED &&
			 typist_missed_message(&delivery->typist, now)));

	record_wait(delivery, stance.status, now);
	/* A request shows by the gateway's own lock, which goes the moment that it is answered. */
	if (activity->reported_at || activity->at_dialog)
		publish(delivery, activity->has_request && !activity->at_dialog ? activity->report
										: stance.status);
	else
		lock_free(&delivery->status_lock);
	if (!is_deaf)
		lock_free(&delivery->deaf_lock);
	else if (!delivery->deaf_lock.store)
		lock_take_if_free(&delivery->deaf_lock, delivery->store, LOCK_DEAF,
				  delivery->session->row.id);
	delivery->owes_announcement = needs_input && (delivery->owes_announcement ||
						      delivery->status != SESSION_NEEDS_INPUT);
	delivery->owes_turn_announcement |= stance.status == SESSION_ACTIVE && delivery->is_in_turn;
	delivery->is_in_turn &= stance.status != SESSION_ACTIVE;
	delivery->status = stance.status;
}

static enum status look(struct delivery *delivery, int64_t now, enum typing *typing)
{
	struct activity *activity = &delivery->activity;

	activity->has_request =
		lock_is_held(delivery->store, LOCK_ASKING, delivery->session->row.id);
	if (delivery->console) {
		activity_observe(activity, console_last_output(delivery->console),
				 console_last_input(delivery->console));
		screen_watch_look(&delivery->watch, &delivery->typist, activity, now);
	}
	struct stance stance = activity_decide(activity, now);

	/* Before the status shows, and before the next message. Not every agent reports a turn's
	 * end. */
	if (stance.status == SESSION_RUNNING && !activity_is_silent(activity, now))
		delivery->owes_checkpoint =
			delivery->console && (activity->last_output || activity->reported_at);
	else if (delivery->owes_checkpoint && stance.status != SESSION_NEEDS_INPUT &&
		 !delivery_is_held(delivery))
		delivery_checkpoint(delivery, CAUSE_TURN);
	show_stance(delivery, stance, now);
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

static void hear_report(struct delivery *delivery, const struct wire_message *message)
{
	struct activity *activity = &delivery->activity;
	AUTO(agent_report) report = { 0 };
	auto_error err = { 0 };
	enum typing typing;

	if (agent_report_parse(strv_argv(&message->fields), &report, &err) < 0)
		return;
	if (delivery->console && typist_hear(&delivery->typist, activity, &report, &err) < 0)
		warn(delivery, "confirm a message", &err);
	/* For an agent that reports only the end of a turn, input is its start. */
	delivery->is_in_turn |= report.status != SESSION_ACTIVE ||
				(activity->first_input && !activity->reports_running);
	/* Later than an Enter of this same millisecond, which it may well be the answer to. */
	activity_report(activity, report.status, MAX(clock_ms(), delivery->typist.typed_at + 1));
	str_set(&delivery->hook_question,
		report.status == SESSION_NEEDS_INPUT ? report.question : NULL);
	record_conversation(delivery, report.conversation);
	delivery->owes_checkpoint = delivery->owes_checkpoint || report.status == SESSION_ACTIVE;
	look(delivery, clock_ms(), &typing);
}

static int type_answer(struct delivery *delivery, const char *text, struct error *err)
{
	struct activity *activity = &delivery->activity;
	const char *name = delivery->session->row.name;
	int64_t now = clock_ms();
	enum typing typing;

	if (!activity->has_terminal)
		return err_set(err,
			       "session '%s' has no run on a terminal, so it cannot be answered",
			       name);
	if (look(delivery, now, &typing) == SESSION_RUNNING && activity->reported_at &&
	    now - MAX(activity->last_output, activity->reported_at) < WORKING_MS)
		return err_set(err,
			       "the agent of '%s' is working, and asks nothing: 'sessions screen "
			       "%s' shows it",
			       name, name);
	if (activity->has_request)
		return err_set(err, "session '%s' waits with a request: see 'sessions requests %s'",
			       name, name);
	if (delivery->typist.answer || delivery_is_held(delivery))
		return err_set(err,
			       "session '%s' is busy with another command: try again in a moment",
			       name);
	typist_answer(&delivery->typist, activity, text, now);
	look(delivery, now, &typing);
	return 0;
}

static void serve_terminal_call(struct delivery *delivery, int connection,
				const struct wire_message *call)
{
	const struct timeval patience = { .tv_sec = CALL_PATIENCE_MS / 1000 };
	auto_error err = { 0 };
	auto_strv lines = { 0 };

	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (call->type == STATUS_SOCKET_ANSWER)
		type_answer(delivery, str_or(*strv_argv(&call->fields), ""), &err);
	else if (delivery->console)
		console_screen(delivery->console, &lines, &err);
	wire_send(connection, err.message ? STATUS_SOCKET_FAILED : call->type,
		  err.message ? ARGV(err.message) : strv_argv(&lines), NULL, 0, NULL);
}

static void serve_call(struct delivery *delivery, int connection)
{
	const struct wire_limits limits = { STATUS_SOCKET_MAX_BYTES, CALL_PATIENCE_MS };
	AUTO(wire_message) message = { 0 };

	wire_receive_within(connection, limits, &message, NULL);
	if (message.type == STATUS_SOCKET_SCREEN || message.type == STATUS_SOCKET_ANSWER)
		serve_terminal_call(delivery, connection, &message);
	else
		delivery->typist.drained = TYPING_NEVER;
	if (message.type == STATUS_SOCKET_HOLD)
		grant_hold(delivery, connection);
	else if (message.type == STATUS_SOCKET_REPORT)
		hear_report(delivery, &message);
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
	if (is_up_to_date && delivery->console && !delivery->is_stopping &&
	    typist_step(&delivery->typist, &delivery->activity, stance, now, &err) < 0) {
		warn(delivery, "deliver a message", &err);
		delivery->must_retry = true;
	}
	if (stance.status == SESSION_ACTIVE)
		show_stance(delivery, stance, now);
	if (now - delivery->announced_at < ANNOUNCE_GAP_MS)
		return;
	if (delivery->owes_announcement)
		tell_user(delivery, (struct announcement){ .status = SESSION_NEEDS_INPUT,
							   .question = delivery->wait.question });
	if (delivery->owes_turn_announcement)
		tell_user(delivery,
			  (struct announcement){ .ends_turn = true, .status = SESSION_ACTIVE });
	if (delivery->owes_announcement || delivery->owes_turn_announcement)
		delivery->announced_at = now;
	delivery->owes_announcement = delivery->owes_turn_announcement = false;
}

void delivery_free(struct delivery *delivery)
{
	if (!delivery->store)
		return;
	auto_free char *socket = path_join(delivery->session->space.dir, STATUS_SOCKET_NAME);

	unlink(socket);
	fd_close(&delivery->listener);
	fd_close(&delivery->hold);
	reset(delivery, NULL);
	strv_free(&delivery->warnings);
	*delivery = (struct delivery){ 0 };
}
