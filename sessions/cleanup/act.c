#include "sessions/cleanup/act.h"

#include "sessions/cleanup/workers.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/measure.h"
#include "worktree/archive/archive.h"

void outcomes_add(struct outcomes *outcomes, struct outcome outcome)
{
	if (outcome.action != ACTION_KEPT)
		outcomes->freed_bytes += outcome.bytes;
	outcomes->incomplete |= verdict_is_fault(outcome.assessment->verdict);
	*VEC_PUSH(outcomes) = outcome;
	if (outcomes->journal && outcome.action != ACTION_KEPT)
		journal_add(outcomes->journal, &outcome);
}

size_t outcomes_count(const struct outcomes *outcomes, enum action action)
{
	size_t count = 0;

	VEC_EACH(outcome, outcomes)
		count += outcome->action == action;
	return count;
}

size_t outcomes_count_trimmed(const struct outcomes *outcomes)
{
	size_t count = 0;

	VEC_EACH(outcome, outcomes)
		count += outcome->trimmed;
	return count;
}

static void keep(struct assessment *assessment, struct outcomes *outcomes)
{
	outcomes_add(outcomes, (struct outcome){ .assessment = assessment,
						 .action = ACTION_KEPT,
						 .bytes = assessment->session->row.size_bytes });
}

void cleanup_preview(struct assessment *assessment, struct outcomes *outcomes)
{
	const struct workspace *space = &assessment->session->space;

	if (assessment->gone)
		return;
	if (!verdict_removes(assessment->verdict)) {
		keep(assessment, outcomes);
		return;
	}
	int64_t whole = archive_whole_bytes(space, space->tree, assessment->tree_bytes);
	outcomes_add(outcomes, (struct outcome){ .assessment = assessment,
						 .action = ACTION_WOULD_REMOVE,
						 .bytes = assessment_would_free(assessment, whole),
						 .archived_bytes = assessment->archive.total });
}

int cleanup_remove(struct store *store, struct assessment *assessment, struct removal *removal,
		   struct error *err)
{
	removal->tip = assessment->tip;
	removal->merged_branch = assessment->merged_branch;
	removal->plan = &assessment->plan;
	return session_remove(store, assessment->session, removal, err);
}

static const enum verdict obstacle_verdicts[] = {
	[OBSTACLE_UNREADABLE] = KEEP_UNREADABLE,   [OBSTACLE_PINNED] = KEEP_PINNED,
	[OBSTACLE_ACTIVE] = KEEP_ACTIVE,           [OBSTACLE_UNCOMMITTED] = KEEP_UNCOMMITTED,
	[OBSTACLE_NEW_COMMITS] = KEEP_NEW_COMMITS,
};

static void act(struct store *store, struct assessment *assessment, bool force,
		struct checkouts *checkouts, struct outcomes *outcomes)
{
	struct removal removal = { .force = force,
				   .checkouts = checkouts,
				   .reason = verdict_name(assessment->verdict) };
	auto_error failure = { 0 };

	if (assessment->gone)
		return;
	if (!verdict_removes(assessment->verdict)) {
		keep(assessment, outcomes);
	} else if (cleanup_remove(store, assessment, &removal, &failure) == 0) {
		outcomes_add(outcomes,
			     (struct outcome){ .assessment = assessment,
					       .action = ACTION_REMOVED,
					       .bytes = removal.freed_bytes,
					       .archived_bytes = removal.archived_bytes });
	} else if (assessment->session->row.state != STATE_REMOVED &&
		   !session_is_purged(store, assessment->session)) {
		assessment->verdict = obstacle_verdicts[removal.obstacle];
		assessment_explain(assessment, assessment->verdict, "%s", failure.message);
		keep(assessment, outcomes);
	}
}

struct act_job {
	struct workers_job job;
	bool force;
	struct checkouts *checkouts;
	const struct assessment *first;
	struct outcomes *own; /* for each assessment */
	struct outcomes *all;
};

static bool is_to_go(const struct assessment *assessment)
{
	return !assessment->gone && verdict_removes(assessment->verdict);
}

static void run_act_job(struct workers_job *job, struct store *store, struct assessment *assessment)
{
	struct act_job *self = CONTAINER_OF(job, struct act_job, job);

	act(store, assessment, self->force, self->checkouts, &self->own[assessment - self->first]);
}

static void collect(struct workers_job *job, struct assessment *assessment)
{
	struct act_job *self = CONTAINER_OF(job, struct act_job, job);
	struct outcomes *own = &self->own[assessment - self->first];

	VEC_EACH(outcome, own)
		outcomes_add(self->all, *outcome);
	outcomes_free(own);
}

static int in_order_of_assessment(const void *a, const void *b)
{
	const struct outcome *first = a;
	const struct outcome *second = b;

	return (first->assessment > second->assessment) - (first->assessment < second->assessment);
}

void cleanup_act(struct store *store, struct assessments *results, bool force,
		 assess_progress *progress, struct outcomes *outcomes)
{
	auto_free struct outcomes *own = mem_alloc((results->len + 1) * sizeof(*own));
	AUTO(checkouts) checkouts = CHECKOUTS_EMPTY;
	struct act_job self = {
		.job = { run_act_job, is_to_go, collect, progress, "Removing" },
		.force = force,
		.checkouts = results->len > 1 ? &checkouts : NULL,
		.first = results->items,
		.own = own,
		.all = outcomes,
	};
	size_t start = outcomes->len;

	VEC_EACH(result, results)
		if (!result->gone && !is_to_go(result))
			keep(result, outcomes);
	workers_each(store, results, &self.job);
	if (outcomes->len > start)
		qsort(outcomes->items + start, outcomes->len - start, sizeof(*outcomes->items),
		      in_order_of_assessment);
}

/*
 * Purge a session that still has its tree, with no look at what is in it. A tree that stands
 * outside the store is left there.
 */
static int discard(struct store *store, struct session *session, struct error *err)
{
	AUTO(lock) change = { 0 };
	AUTO(lock) sync = { 0 };

	if (session_lock(&change, store, session, err) < 0 ||
	    session_require_ready(session, err) < 0)
		return -1;
	if (assess_is_protected(store, session, 0))
		return err_refuse(err, "it has just been pinned or entered");
	if (lock_take(&sync, store, LOCK_SYNC, session->row.id, err) < 0 ||
	    session_enter(store, session, STATE_PURGING, err) < 0)
		return -1;
	return session_erase(store, session, err);
}

void cleanup_purge(struct store *store, struct assessment *assessment, bool force,
		   struct outcomes *outcomes)
{
	struct session *session = assessment->session;
	AUTO(outcomes) removal = { 0 };
	auto_error failure = { 0 };

	act(store, assessment, force, NULL, &removal);
	if (!removal.len)
		return;
	struct outcome outcome = removal.items[0];
	bool removed = outcome.action == ACTION_REMOVED;
	if (!removed && !(force && assessment->verdict == KEEP_UNREADABLE)) {
		outcomes_add(outcomes, outcome);
		return;
	}
	int64_t freed = (removed ? outcome.bytes : 0) + session_own_bytes(session);
	if ((removed ? session_purge : discard)(store, session, &failure) < 0) {
		assessment->verdict = KEEP_UNREADABLE;
		assessment_explain(assessment, KEEP_UNREADABLE, "cannot purge it: %s",
				   failure.message);
		keep(assessment, outcomes);
		return;
	}
	assessment->verdict = REMOVE_UNMERGED;
	outcomes_add(outcomes, (struct outcome){ .assessment = assessment,
						 .action = ACTION_PURGED,
						 .bytes = freed });
}

const struct drop_plan *outcome_plan(const struct outcome *outcome)
{
	static const struct drop_plan none;

	return outcome->action != ACTION_KEPT || outcome->trimmed ? &outcome->assessment->plan
								  : &none;
}

bool verdict_is_fault(enum verdict verdict)
{
	return verdict == KEEP_UNREADABLE || verdict == KEEP_FORGE_UNKNOWN;
}

const char *action_name(enum action action)
{
	static const char *const names[] = {
		[ACTION_KEPT] = "kept",       [ACTION_WOULD_REMOVE] = "would_remove",
		[ACTION_REMOVED] = "removed", [ACTION_WOULD_PURGE] = "would_purge",
		[ACTION_PURGED] = "purged",
	};

	return names[action];
}

void outcomes_free(struct outcomes *outcomes)
{
	free(outcomes->items);
	*outcomes = (struct outcomes){ 0 };
}
