#include "sessions/supervisor/screen_watch.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "sessions/agents/launch.h"
#include "sessions/messages/dialog.h"

enum { QUIET_MS = 1500 };

void screen_watch_start(struct screen_watch *watch, const struct session *session, bool has_prompt)
{
	AUTO(agent) agent = { 0 };

	watch->is_agent = agent_load(session, &agent, NULL) == 0 && agent.record.agent;
	watch->began_idle = watch->is_agent && !has_prompt;
	if (!has_prompt)
		strv_add_all(&watch->prompt_signs, strv_argv(&agent.preset.at_prompt));
}

/* An answer counts as output, so that one which had no effect leaves the dialog to be found again.
 */
static int64_t last_change(const struct activity *activity)
{
	return MAX(activity->last_output, activity->answered_at);
}

int64_t screen_watch_deadline(const struct screen_watch *watch, const struct activity *activity)
{
	int64_t changed = last_change(activity);

	if (!activity->has_terminal)
		return NEVER;
	/* A message may be typed at any moment, and its Enter would answer a dialog. */
	bool is_urgent = activity->at_dialog ||
			 (activity->reported_at && activity->report == SESSION_ACTIVE &&
			  !activity->first_input);

	if (changed > watch->seen_output)
		return changed + (is_urgent ? 0 : QUIET_MS);
	return watch->suspects ? changed + ACTIVITY_SILENCE_MS : NEVER;
}

void screen_watch_look(struct screen_watch *watch, const struct typist *typist,
		       struct activity *activity, int64_t now)
{
	int64_t changed = last_change(activity);
	auto_strv screen = { 0 };

	if (screen_watch_deadline(watch, activity) > now)
		return;
	if (changed == watch->seen_output) {
		activity->at_dialog = !activity->reported_at;
		watch->suspects = false;
		return;
	}
	watch->seen_output = changed;
	watch->suspects = activity->at_dialog = false;
	bool had_no_turn = watch->began_idle && !typist->typed_at && !activity->last_key;
	/* What was there before the end of a turn is the agent's last words. */
	if (activity->reported_at >= changed && activity->report == SESSION_ACTIVE && !had_no_turn)
		return;
	typist_read_screen(typist, &screen);
	if (dialog_is_shown(&screen)) {
		activity->at_dialog = true;
	} else if (!activity->reported_at && dialog_shows_any(&screen, &watch->prompt_signs)) {
		activity_report(activity, SESSION_ACTIVE, now);
	} else if (!activity->reported_at && watch->is_agent) {
		auto_free char *question = dialog_question(&screen);

		watch->suspects =
			console_reads_keys(typist->console) || (question && strchr(question, '?'));
	}
}

void screen_watch_free(struct screen_watch *watch)
{
	strv_free(&watch->prompt_signs);
	*watch = (struct screen_watch){ 0 };
}
