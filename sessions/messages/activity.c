#include "sessions/messages/activity.h"

#include <sys/param.h>

void activity_report(struct activity *activity, enum status status, int64_t now)
{
	activity->report = status;
	activity->reported_at = now;
	activity->at_dialog = false;
	activity->answered_at = 0;
	activity->reports_running |= status == SESSION_RUNNING;
	if (status == SESSION_RUNNING || !activity->reports_running)
		activity->submitted_at = now;
	activity->first_input = activity->burst_start = activity->last_steady = activity->woken_at =
		0;
}

bool activity_is_silent(const struct activity *activity, int64_t when)
{
	return activity->has_terminal &&
	       when - MAX(activity->last_output, activity->reported_at) >= ACTIVITY_SILENCE_MS;
}

void activity_note_input(struct activity *activity, int64_t when)
{
	if (!activity->first_input && when >= activity->reported_at)
		activity->first_input = when;
	if (activity_is_silent(activity, when))
		activity->woken_at = when;
	/* What follows a key at once is only its echo. */
	activity->burst_start = 0;
}

void activity_observe(struct activity *activity, int64_t last_output, int64_t last_key)
{
	if (last_key > activity->last_key) {
		activity->last_key = last_key;
		activity_note_input(activity, last_key);
	}
	if (last_output <= activity->last_output)
		return;
	if (!activity->burst_start || last_output - activity->last_output > ACTIVITY_GAP_MS)
		activity->burst_start = last_output;
	activity->last_output = last_output;
	if (last_output - activity->burst_start >= ACTIVITY_STEADY_MS)
		activity->last_steady = last_output;
}

static struct stance follow_report(const struct activity *activity, int64_t now)
{
	bool is_silent =
		activity_is_silent(activity, now) || activity->woken_at > activity->last_steady;
	bool was_set_to_work =
		activity->first_input && activity->last_steady > activity->first_input;

	if (activity->at_dialog)
		return (struct stance){ SESSION_NEEDS_INPUT,
					activity->reported_at ? TYPING_NEVER : TYPING_STEER };
	if (!activity->reported_at)
		return (struct stance){ SESSION_RUNNING,
					now - activity->started_at < ACTIVITY_START_MS
						? TYPING_NEVER
						: TYPING_STEER };
	/* An interrupted turn fires no hook. */
	if (activity->report == SESSION_RUNNING)
		return is_silent ? (struct stance){ SESSION_ACTIVE, TYPING_ANY }
				 : (struct stance){ SESSION_RUNNING, TYPING_STEER };
	/* Nor does an answer. But that is a guess, and the question may still be on the screen. */
	if (activity->report == SESSION_NEEDS_INPUT && was_set_to_work)
		return (struct stance){ is_silent ? SESSION_ACTIVE : SESSION_RUNNING,
					TYPING_NEVER };
	if (activity->report == SESSION_NEEDS_INPUT)
		return (struct stance){ activity->answered_at && now - activity->answered_at <
									 ACTIVITY_SILENCE_MS
						? SESSION_RUNNING
						: SESSION_NEEDS_INPUT,
					TYPING_NEVER };
	/* An agent that reports only the end of a turn may have stopped at a question. */
	if (was_set_to_work && !activity->reports_running)
		return is_silent ? (struct stance){ SESSION_ACTIVE, TYPING_NEVER }
				 : (struct stance){ SESSION_RUNNING, TYPING_STEER };
	return (struct stance){ SESSION_ACTIVE, now - activity->reported_at < ACTIVITY_SETTLE_MS
							? TYPING_NEVER
							: TYPING_ANY };
}

struct stance activity_decide(const struct activity *activity, int64_t now)
{
	struct stance stance = follow_report(activity, now);

	if (activity->has_request)
		return (struct stance){ SESSION_NEEDS_INPUT, TYPING_NEVER };
	if (!activity->has_terminal ||
	    (activity->last_key && now - activity->last_key < ACTIVITY_TYPING_MS))
		stance.typing = TYPING_NEVER;
	return stance;
}

bool activity_turn_has_ended(const struct activity *activity)
{
	return activity->reported_at && activity->report == SESSION_ACTIVE &&
	       !activity->has_request && !activity->at_dialog &&
	       (activity->reports_running || !activity->first_input ||
		activity->last_steady <= activity->first_input);
}

int64_t activity_next_change(const struct activity *activity, int64_t now)
{
	const int64_t turns[] = {
		activity->started_at + ACTIVITY_START_MS,
		activity->reported_at + ACTIVITY_SETTLE_MS,
		activity->last_key + ACTIVITY_TYPING_MS,
		activity->answered_at + ACTIVITY_SILENCE_MS,
		MAX(activity->last_output, activity->reported_at) + ACTIVITY_SILENCE_MS,
	};
	struct stance present = activity_decide(activity, now);
	int64_t next = INT64_MAX;

	for (size_t i = 0; i < ARRAY_LEN(turns); i++) {
		struct stance then = activity_decide(activity, turns[i]);

		if (turns[i] > now &&
		    (then.status != present.status || then.typing != present.typing))
			next = MIN(next, turns[i]);
	}
	return next;
}
