#include "sessions/cleanup/trim.h"

#include "sessions/lifecycle/recover.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/store/measure.h"
#include "worktree/archive/strip.h"
#include "worktree/files/caches.h"

/* The session goes on, so any repository in it may be in use. */
static int plan_trim(const struct workspace *space, struct drop_plan *plan, struct error *err)
{
	AUTO(tree_scan) scan = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0 ||
	    tree_scan_take(&confined, &scan, err) < 0)
		return -1;
	return proof_make_plan(&(struct proof_request){ PROOF_TRIM, space, &confined, &scan, true },
			       plan, err);
}

static int trim_one(struct store *store, const struct trim_request *request,
		    struct outcome *outcome, struct error *err)
{
	struct drop_plan *plan = &outcome->assessment->plan;
	struct session *session = outcome->assessment->session;
	AUTO(lock) change = { 0 };

	/* Whoever pins or starts a session needs this lock too. */
	if (session_lock(&change, store, session, NULL) < 0 || session->row.state != STATE_READY ||
	    assess_is_protected(store, session, request->min_idle))
		return 0;
	drop_plan_free(plan);
	if (plan_trim(&session->space, plan, err) < 0)
		return -1;
	/* A process of the host's needs no lock to come in, and surveying a large tree is slow. */
	if (!plan->drops.len ||
	    (!request->dry && assess_is_protected(store, session, request->min_idle)))
		return 0;
	outcome->trimmed = true;
	outcome->trimmed_bytes = plan->freed_bytes;
	if (request->dry)
		return 0;
	if (strip_session(&session->space, session->space.tree, plan, err) < 0 ||
	    session_measure(store, session, err) < 0)
		return -1;
	outcome->bytes = session->row.size_bytes;
	return 0;
}

static bool may_have_caches(const struct assessment *assessment)
{
	return assessment->caches.len || cache_is_in_home(assessment->session->space.home);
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
		if (outcome->action == ACTION_KEPT &&
		    outcome->assessment->verdict > KEEP_UNREADABLE &&
		    may_have_caches(outcome->assessment))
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
