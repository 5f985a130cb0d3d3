#include "sessions/cleanup/trim.h"

#include "base/fs.h"
#include "sessions/cleanup/dropped.h"
#include "sessions/locks.h"
#include "sessions/measure.h"
#include "sessions/spares.h"
#include "worktree/caches.h"
#include "worktree/strip.h"

/* Under LOCK_CHANGE, which whoever pins or starts a session needs too. */
static bool is_left_alone(struct store *store, struct session *session, int64_t min_idle)
{
	return session_load(store, session->row.id, session, NULL) < 0 ||
	       session->row.state != STATE_READY || assess_is_protected(store, session, min_idle);
}

static int plan_caches(const struct workspace *space, struct strip_plan *plan, struct error *err)
{
	AUTO(survey) survey = { 0 };
	AUTO(view) view = { 0 };

	if (view_open(&view, space, NULL, SANDBOX_READ, err) < 0 ||
	    survey_tree(&view, &survey, err) < 0)
		return -1;
	strip_find_caches(&survey, &plan->caches);
	return 0;
}

static int drop_caches(const struct workspace *space, const struct strv *caches, struct error *err)
{
	if (strip_paths(space->tree, strv_argv(caches), err) < 0)
		return -1;
	return fs_is_dir(AT_FDCWD, space->home) ? strip_paths(space->home, cache_home_paths, err)
						: 0;
}

static int trim_one(struct store *store, const struct trim_request *request,
		    struct outcome *outcome, struct error *err)
{
	struct assessment *assessment = outcome->assessment;
	struct session *session = assessment->session;
	AUTO(strip_plan) plan = { 0 };
	AUTO(lock) change = { 0 };

	if (lock_take(&change, store, LOCK_CHANGE, session->row.id, err) < 0)
		return -1;
	if (is_left_alone(store, session, request->min_idle))
		return 0;
	if (plan_caches(&session->space, &plan, err) < 0)
		return -1;
	strv_free(&assessment->dropped);
	dropped_name(&session->space, &plan.caches, &assessment->dropped);
	int64_t bytes = dropped_bytes(&session->space, &plan.caches);
	if (request->dry) {
		outcome->trimmed_bytes = bytes;
		return 0;
	}
	/* A process of the host's needs no lock to come in, and surveying a large tree is slow. */
	if (assess_is_protected(store, session, request->min_idle))
		return 0;
	int status = drop_caches(&session->space, &plan.caches, err);
	int64_t left = dropped_bytes(&session->space, &plan.caches);
	outcome->trimmed_bytes = bytes > left ? bytes - left : 0;
	if (status < 0 || session_measure(store, session, err) < 0)
		return -1;
	outcome->bytes = session->row.size_bytes;
	return 0;
}

static int longest_idle_first(const void *left, const void *right)
{
	const struct session_row *a = &(*(struct outcome *const *)left)->assessment->session->row;
	const struct session_row *b = &(*(struct outcome *const *)right)->assessment->session->row;

	if (a->last_active_at != b->last_active_at)
		return a->last_active_at < b->last_active_at ? -1 : 1;
	return a->id < b->id ? -1 : 1;
}

void trim_kept(struct store *store, const struct trim_request *request, struct outcomes *outcomes)
{
	auto_free struct outcome **queue = mem_resize(NULL, outcomes->len + 1, sizeof(void *));
	int64_t freed = 0;
	size_t count = 0;

	VEC_EACH(outcome, outcomes)
		if (outcome->action == ACTION_KEPT && outcome->assessment->dropped.len &&
		    outcome->assessment->verdict > KEEP_UNREADABLE)
			queue[count++] = outcome;
	qsort(queue, count, sizeof(void *), longest_idle_first);
	for (size_t i = 0;
	     i < count && (request->wanted == CONFIG_NO_LIMIT || freed < request->wanted); i++) {
		struct assessment *assessment = queue[i]->assessment;
		auto_error failure = { 0 };

		if (request->progress)
			request->progress("Trimming", assessment->session->row.name, i, count);
		if (trim_one(store, request, queue[i], &failure) < 0) {
			assessment->verdict = KEEP_UNREADABLE;
			assessment_explain(assessment, KEEP_UNREADABLE, "cannot trim it: %s",
					   failure.message);
			outcomes->incomplete = true;
		}
		freed += queue[i]->trimmed_bytes;
	}
	outcomes->freed_bytes += freed;
}

int trim_measure_total(struct store *store, int64_t *bytes, struct error *err)
{
	AUTO(sessions) all = { 0 };

	if (sessions_load(store, &(struct session_filter){ 0 }, &all, err) < 0)
		return -1;
	*bytes = sessions_pool_bytes(&all) + spares_bytes(store, 0);
	VEC_EACH(session, &all) {
		struct usage usage;

		session_usage(session, NULL, &usage);
		*bytes += usage.total;
	}
	return 0;
}

int trim_stored_total(struct store *store, int64_t *bytes, struct error *err)
{
	return db_sessions_total_size(&store->db, bytes, err);
}
