#include "sessions/cleanup/act.h"

#include "sessions/measure.h"
#include "sessions/remove.h"

static void add(struct outcomes *outcomes, struct outcome outcome)
{
	if (outcome.action != ACTION_KEPT)
		outcomes->freed_bytes += outcome.bytes;
	outcomes->incomplete |= verdict_is_fault(outcome.assessment->verdict);
	*VEC_PUSH(outcomes) = outcome;
}

static void keep(const struct assessment *assessment, struct outcomes *outcomes)
{
	add(outcomes, (struct outcome){ .assessment = assessment,
					.action = ACTION_KEPT,
					.bytes = assessment->session->row.size_bytes });
}

void cleanup_preview(struct assessment *assessment, struct outcomes *outcomes)
{
	struct usage usage;

	if (assessment->gone)
		return;
	if (!verdict_removes(assessment->verdict)) {
		keep(assessment, outcomes);
		return;
	}
	session_usage(assessment->session, NULL, &usage);
	int64_t archived = assessment->archive_bytes;
	add(outcomes,
	    (struct outcome){ .assessment = assessment,
			      .action = ACTION_WOULD_REMOVE,
			      .bytes = usage.total > archived ? usage.total - archived : 0,
			      .archived_bytes = archived });
}

void cleanup_act(struct store *store, struct assessment *assessment, bool force,
		 struct outcomes *outcomes)
{
	struct removal removal = { .force = force, .reason = verdict_name(assessment->verdict) };
	auto_error failure = { 0 };

	if (assessment->gone)
		return;
	if (!verdict_removes(assessment->verdict)) {
		keep(assessment, outcomes);
	} else if (session_remove(store, assessment, &removal, &failure) == 0) {
		add(outcomes, (struct outcome){ .assessment = assessment,
						.action = ACTION_REMOVED,
						.bytes = removal.freed_bytes,
						.archived_bytes = removal.archived_bytes });
	} else if (assessment->session->row.state != STATE_REMOVED) {
		assessment->verdict = removal.kept_for;
		assessment_explain(assessment, removal.kept_for, "%s", failure.message);
		keep(assessment, outcomes);
	}
}

bool verdict_is_fault(enum verdict verdict)
{
	return verdict == KEEP_UNREADABLE || verdict == KEEP_FORGE_UNKNOWN;
}

const char *action_name(enum action action)
{
	static const char *const names[] = {
		[ACTION_KEPT] = "kept",
		[ACTION_WOULD_REMOVE] = "would_remove",
		[ACTION_REMOVED] = "removed",
	};

	return names[action];
}

void outcomes_free(struct outcomes *outcomes)
{
	free(outcomes->items);
	*outcomes = (struct outcomes){ 0 };
}
