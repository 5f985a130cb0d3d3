#include "sessions/supervisor/typist.h"

#include <string.h>

#include "base/clock.h"
#include "base/str.h"
#include "sessions/messages/dialog.h"
#include "sessions/messages/inbox.h"
#include "sessions/terminal/screen.h"

#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

enum {
	/* An Enter that comes with a paste is taken for part of it. */
	ENTER_DELAY_MS = 300,
	ENTER_AGAIN_MS = 2000,
	ENTERS_MAX = 3,
	ECHO_MS = 500,
};

static void type_text(struct console *console, const char *text, bool as_paste)
{
	auto_buf keys = { 0 };

	buf_format(&keys, as_paste ? PASTE_START "%s" PASTE_END : "%s", text);
	/* As keys, these would submit half a message, or complete a word. */
	for (char *at = buf_str(&keys); !as_paste && (at = strpbrk(at, "\n\t"));)
		*at = ' ';
	console_type(console, keys.data, keys.len);
}

static void paste(const struct typist *typist, const struct message_row *message)
{
	auto_free char *wording = inbox_wording(message);
	auto_free char *text = inbox_with_notices(typist->session, wording);

	type_text(typist->console, text, console_takes_paste(typist->console));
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
	typist->message = message.id;
	typist->awaits_sign = false;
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
	typist->awaits_sign = true;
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
		activity->last_key > typist->typed_at || typist->answered_at > typist->typed_at ||
		(!activity->reports_running && activity->last_output > typist->typed_at + ECHO_MS);
	if (typist->enters < ENTERS_MAX && !may_have_moved_on)
		press_enter(typist, activity, now);
	else if (activity->reports_running && now - typist->typed_at >= ACTIVITY_SILENCE_MS)
		typist->phase = TYPIST_IN_TURN; /* it began no turn, as with a slash command */
}

int typist_hear(struct typist *typist, const struct activity *activity,
		const struct agent_report *report, struct error *err)
{
	/* An agent that never says `running` shows it by ending a turn. */
	bool is_sign = report->status == SESSION_ACTIVE
			       ? typist->message && !activity->reports_running
			       : !report->is_of_tool || !typist->steers;
	bool is_late = typist->phase == TYPIST_IDLE && activity->last_key > typist->typed_at;

	if (!typist->awaits_sign || !is_sign)
		return 0;
	typist->awaits_sign = false;
	return is_late ? 0
		       : db_messages_confirm(typist->db, typist->session->row.id, typist->message,
					     err);
}

int64_t typist_missed_message(const struct typist *typist, int64_t now)
{
	bool has_given_up =
		typist->phase == TYPIST_IDLE ||
		(typist->phase == TYPIST_ENTERED && now - typist->typed_at >= ACTIVITY_SILENCE_MS);

	return typist->awaits_sign && has_given_up ? typist->message : 0;
}

void typist_read_screen(const struct typist *typist, struct strv *lines)
{
	console_screen(typist->console, lines, NULL);
	VEC_EACH(line, lines)
		str_take(line, screen_plain_line(*line));
}

void typist_answer(struct typist *typist, struct activity *activity, const char *text, int64_t now)
{
	strv_free(&typist->question);
	typist_read_screen(typist, &typist->question);
	str_take(&typist->answer, inbox_wording(&(struct message_row){ .text = (char *)text }));
	type_text(typist->console, typist->answer, false);
	activity_note_input(activity, now);
	activity->answered_at = typist->answered_at = now;
	activity->at_dialog = false;
}

/* A menu takes a key at once, and an Enter would then answer whatever comes next. */
static void end_answer(struct typist *typist)
{
	auto_strv screen = { 0 };

	typist_read_screen(typist, &screen);
	if (!console_reads_keys(typist->console) ||
	    dialog_awaits_enter(&typist->question, &screen, typist->answer))
		console_type(typist->console, "\r", 1);
	str_take(&typist->answer, NULL);
}

int typist_step(struct typist *typist, struct activity *activity, struct stance stance, int64_t now,
		struct error *err)
{
	if (typist->answer && now - typist->answered_at >= ENTER_DELAY_MS)
		end_answer(typist);
	if (typist->answer)
		return 0;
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

int64_t typist_next_step(const struct typist *typist, int64_t now)
{
	if (typist->answer)
		return typist->answered_at + ENTER_DELAY_MS;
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

void typist_free(struct typist *typist)
{
	free(typist->answer);
	strv_free(&typist->question);
}
