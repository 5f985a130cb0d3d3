#include "sessions/messages/activity.h"

#include <sys/param.h>

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"
#include "sessions/config/config.h"
#include "worktree/git/git.h"

void activity_report(struct activity *activity, enum status status, int64_t now)
{
	activity->report = status;
	activity->reported_at = now;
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
		return (struct stance){ SESSION_NEEDS_INPUT, TYPING_NEVER };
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
	       !activity->has_request &&
	       (activity->reports_running || !activity->first_input ||
		activity->last_steady <= activity->first_input);
}

int64_t activity_next_change(const struct activity *activity, int64_t now)
{
	const int64_t turns[] = {
		activity->started_at + ACTIVITY_START_MS,
		activity->reported_at + ACTIVITY_SETTLE_MS,
		activity->last_key + ACTIVITY_TYPING_MS,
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

#define TIME_LIMIT_SECONDS "30"
#define GRACE_SECONDS "5"

static void describe(const struct session *session, enum status status, int exit_code,
		     struct strv *env)
{
	auto_free char *id = str_format("%lld", (long long)session->row.id);
	auto_free char *code = str_format("%d", exit_code);
	bool has_exited = status == SESSION_DONE || status == SESSION_FAILED;

	git_user_env(env);
	strv_set_env(env, "PWD", "/");
	strv_set_env(env, "SESSIONS_ID", id);
	strv_set_env(env, "SESSIONS_NAME", session->row.name);
	strv_set_env(env, "SESSIONS_STATUS", status_names[status]);
	strv_set_env(env, "SESSIONS_EXIT_CODE", has_exited ? code : NULL);
	strv_set_env(env, "SESSIONS_REPO", session->row.repo_path);
	strv_set_env(env, "SESSIONS_PATH", session->row.tree);
}

int announce_status(const struct session *session, enum status status, int exit_code,
		    struct error *err)
{
	AUTO(config) config = { 0 };
	auto_strv env = { 0 };

	if (config_load(&config, err) < 0)
		return -1;
	if (!config.on_status)
		return 0;
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		return err_sys(err, "cannot open /dev/null");
	describe(session, status, exit_code, &env);
	/* It outlives the supervisor, so another process has to keep its time. */
	const struct proc_spec spec = { .argv = ARGV("timeout", "-k", GRACE_SECONDS,
						     TIME_LIMIT_SECONDS, "/bin/sh", "-c",
						     config.on_status),
					.env = strv_argv(&env),
					.cwd = "/" };
	return proc_start_daemon(&spec, (const int[]){ null, null, null }, err);
}
