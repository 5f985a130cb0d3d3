#include "sessions/cleanup/expire.h"

#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/measure.h"
#include "worktree/archive/sidework.h"

static enum verdict removed_for(const struct session_row *row)
{
	if (str_eq(row->removal_reason, verdict_name(REMOVE_MERGED)))
		return REMOVE_MERGED;
	return str_eq(row->removal_reason, verdict_name(REMOVE_LANDED)) ? REMOVE_LANDED
									: REMOVE_UNMERGED;
}

static bool is_due(const struct session_row *row, const struct expiry *expiry, time_t now)
{
	if (row->state != STATE_REMOVED ||
	    (expiry->finished_only && removed_for(row) == REMOVE_UNMERGED))
		return false;
	return !expiry->age || (row->removed_at && now - row->removed_at >= expiry->age);
}

static bool holds_unmerged(const struct session *session)
{
	auto_strv names = { 0 };

	sidework_in_archive(&session->space, &names);
	return names.len;
}

void expire_select(struct store *store, struct sessions *list, const struct expiry *expiry,
		   time_t now, struct assessments *due)
{
	VEC_EACH(session, list) {
		/* Once more, if the folder has corrected the row. */
		if (!is_due(&session->row, expiry, now) ||
		    session_refresh(store, session, NULL) < 0 ||
		    !is_due(&session->row, expiry, now) ||
		    (expiry->finished_only && holds_unmerged(session)))
			continue;
		auto_free char *age = units_age(now - session->row.removed_at);
		struct assessment *result = VEC_PUSH(due);

		result->session = session;
		result->verdict = removed_for(&session->row);
		assessment_explain(result, result->verdict, "it was removed %s ago", age);
	}
}

void expire_describe(const struct session *session, struct strv *unmerged, struct drops *dropped)
{
	auto_free char *path = path_join(session->space.archive, ARCHIVE_DROPPED);

	sidework_in_archive(&session->space, unmerged);
	drops_load(dropped, path);
}

void expire_preview(struct assessment *due, struct outcomes *outcomes)
{
	outcomes_add(outcomes, (struct outcome){ .assessment = due,
						 .action = ACTION_WOULD_PURGE,
						 .bytes = session_own_bytes(due->session) });
}

void expire_act(struct store *store, struct assessment *due, struct outcomes *outcomes)
{
	struct outcome outcome = { .assessment = due,
				   .action = ACTION_PURGED,
				   .bytes = session_own_bytes(due->session) };
	auto_error failure = { 0 };

	if (session_purge(store, due->session, &failure) < 0) {
		if (failure.kind == ERROR_REFUSED || session_is_purged(store, due->session))
			return;
		outcome.action = ACTION_KEPT;
		due->verdict = KEEP_UNREADABLE;
		assessment_explain(due, KEEP_UNREADABLE, "cannot purge it: %s", failure.message);
	}
	outcomes_add(outcomes, outcome);
}
