#include "sessions/cleanup/assess.h"

#include "base/str.h"
#include "base/trace.h"
#include "base/units.h"
#include "sessions/cleanup/merged.h"
#include "sessions/cleanup/workers.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/purge.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/work/sync.h"
#include "worktree/archive/sidework.h"
#include "worktree/git/refs_direct.h"
#include "worktree/inspect/unsaved.h"
#include "worktree/private/link.h"
#include "worktree/sync/push.h"

void assessment_explain(struct assessment *assessment, enum verdict verdict, const char *format,
			...)
{
	str_take(&assessment->details[verdict], STR_FORMAT_REST(format));
}

const char *assessment_detail(const struct assessment *assessment)
{
	return str_or(assessment->details[assessment->verdict], "");
}

int64_t assessment_would_free(const struct assessment *assessment, int64_t own_bytes)
{
	int64_t staying = assessment->archive.total - assessment->archive.shared;

	return own_bytes > staying ? own_bytes - staying : 0;
}

static void assess_protection(const struct store *store, const struct tree_users *users,
			      struct assessment *result)
{
	const struct session *session = result->session;
	auto_free char *idle = units_age(time(NULL) - session->row.last_active_at);
	auto_free char *locked = link_foreign_lock(&session->space);
	auto_free char *who = NULL;

	result->facts.direct = session->space.direct;
	result->facts.pinned = answer_of(session->row.pinned || locked);
	result->facts.status = session_status(store, session, users, &who);
	result->agent_waits = result->facts.status == SESSION_ACTIVE &&
			      lock_is_held(store, LOCK_PROMPT, session->row.id);
	result->facts.last_active_at = session->row.last_active_at;
	if (locked && !session->row.pinned)
		assessment_explain(result, KEEP_PINNED, "`git worktree lock` holds it: %s", locked);
	else
		assessment_explain(result, KEEP_PINNED, "it is pinned");
	assessment_explain(result, KEEP_DIRECT, "its tree is your own checkout");
	assessment_explain(result, KEEP_RUNNING, "its command is running");
	assessment_explain(result, KEEP_NEEDS_INPUT, "it is waiting for an answer");
	assessment_explain(result, KEEP_ACTIVE, "%s is in it", str_or(who, "a command"));
	assessment_explain(result, KEEP_RECENT, "it was last used %s ago", idle);
}

static void assessment_free(struct assessment *result)
{
	for (size_t i = 0; i < ARRAY_LEN(result->details); i++)
		free(result->details[i]);
	strv_free(&result->branches);
	strv_free(&result->caches);
	strv_free(&result->unmerged);
	drop_plan_free(&result->plan);
	pull_request_free(&result->open);
}

bool assess_is_protected(const struct store *store, struct session *session, int64_t min_idle)
{
	AUTO(assessment) result = { .session = session };
	AUTO(tree_users) users = { 0 };

	status_scan(store, &users);
	assess_protection(store, &users, &result);
	return cleanup_decide(&result.facts, &(struct rules){ .min_idle = min_idle }, time(NULL)) <
	       KEEP_UNREADABLE;
}

static void assess_fetch(const struct store *store, const struct snapshot *snapshot,
			 enum fetch_policy policy, struct assessment *result)
{
	AUTO(refs) mirrored = { 0 };
	auto_error failure = { 0 };
	bool due = policy != FETCH_PRETEND && session_fetch_is_due(result->session, snapshot);

	assessment_explain(result, KEEP_UNFETCHED, "it has commits that the repository lacks");
	if (due && policy == FETCH_NOW) {
		due = session_fetch(store, result->session, &mirrored, &failure) < 0;
		if (due)
			assessment_explain(result, KEEP_UNFETCHED, "%s", failure.message);
	}
	result->facts.unfetched = answer_of(due);
}

static int assess_history(const struct confined_git *confined, const struct snapshot *snapshot,
			  struct assessment *result, struct error *err)
{
	bool in_base = true;
	struct oid base;

	result->tip = snapshot->head.oid;
	oid_parse(&base, confined->space->base_commit);
	if (oid_is_set(&result->tip) &&
	    git_contains(&confined->git, &base, &result->tip, &in_base, err) < 0)
		return -1;
	result->facts.has_commits = answer_of(!in_base);
	return pushed_names_inside(confined, snapshot, &result->branches, err);
}

static int foresee(const struct confined_git *confined, const struct tree_scan *scan,
		   struct assessment *result, struct error *err)
{
	const struct proof_request request = { PROOF_PREVIEW, confined->space, confined, scan,
					       false };

	if (proof_make_plan(&request, &result->plan, err) < 0)
		return -1;
	result->archive = archive_estimate(confined->space, scan, &result->plan);
	drop_plan_shrink(&result->plan);
	return 0;
}

static int assess_tree(const struct store *store, const struct assess_request *request,
		       struct assessment *result, struct error *err)
{
	const struct session *session = result->session;
	AUTO(snapshot) snapshot = { 0 };
	auto_free char *unsaved = NULL;
	auto_error unsynced = { 0 };
	AUTO(tree_scan) scan = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (confined_git_open(&confined, &session->space, NULL, SANDBOX_READ, err) < 0 ||
	    (session_snapshot(store, session, &confined, &snapshot, &unsynced) < 0 &&
	     snapshot_take(&confined, &snapshot, err) < 0) ||
	    assess_history(&confined, &snapshot, result, err) < 0 ||
	    tree_scan_take_quickly(&confined, &snapshot.head.oid, &scan, err) < 0 ||
	    unsaved_find(&confined, &scan, &unsaved, err) < 0)
		return confined_git_explain_stall(&confined, err);
	result->facts.uncommitted = answer_of(unsaved);
	assessment_explain(result, KEEP_UNCOMMITTED, "%s", str_or(unsaved, ""));
	strv_add_all(&result->caches, strv_argv(&scan.caches));
	sidework_in_session(&confined, &snapshot, &result->unmerged);
	result->tree_bytes = scan.bytes;
	if (request->with_plan && !unsaved && foresee(&confined, &scan, result, err) < 0)
		return -1;
	if (!unsynced.message) {
		assess_fetch(store, &snapshot, request->fetch, result);
		return 0;
	}
	result->facts.unfetched = ANSWER_YES;
	assessment_explain(result, KEEP_UNFETCHED, "%s", unsynced.message);
	return 0;
}

/*
 * The verdict by the facts so far, had a waiting agent been stopped. It only tells whether more is
 * worth finding out, so that the user can be told that the agent is all that keeps the session.
 */
static enum verdict verdict_if_stopped(const struct assess_request *request,
				       const struct assessment *result)
{
	struct facts facts = result->facts;

	if (result->agent_waits && !request->rules.unmerged)
		facts.status = SESSION_IDLE;
	return cleanup_decide(&facts, &request->rules, time(NULL));
}

static void assess_locally(struct store *store, const struct assess_request *request,
			   const struct tree_users *users, struct assessment *result)
{
	struct session *session = result->session;
	auto_error failure = { 0 };
	AUTO(lock) change = { 0 };

	/* So that another command's removal cannot look like a damaged tree. */
	if (session_lock(&change, store, session, &failure) < 0) {
		result->gone = session_is_purged(store, session);
		result->facts.unloaded = true;
		assessment_explain(result, KEEP_UNREADABLE, "%s", failure.message);
		return;
	}
	result->gone = session->row.state != STATE_READY;
	if (result->gone)
		return;
	if (request->config)
		session_choose_drop_rules(store, session, request->config);
	assess_protection(store, users, result);
	if (session->space.direct)
		return;
	/* While the tree's facts are unknown, this is the verdict for all that is not protected. */
	if (!request->thorough && verdict_if_stopped(request, result) != KEEP_UNREADABLE)
		return;
	/* A session that stays for its agent's sake is only looked at. */
	bool only_look = result->agent_waits && !request->thorough;
	const struct assess_request look = { .fetch = FETCH_PRETEND };
	if (assess_tree(store, only_look ? &look : request, result, &failure) < 0)
		assessment_explain(result, KEEP_UNREADABLE, "%s", failure.message);
}

static bool wants_forge(const struct assess_request *request, const struct assessment *result)
{
	enum verdict so_far = verdict_if_stopped(request, result);

	return request->config && !request->no_forge && !result->gone && result->branches.len &&
	       (request->thorough || verdict_is_safe(so_far));
}

/* A forge is asked about all the sessions of one repository together. */
static void assess_merges(struct store *store, const struct assess_request *request,
			  struct forge_servers *servers, struct assessments *results)
{
	auto_free struct assessment **batch = mem_resize(NULL, results->len, sizeof(void *));
	auto_free bool *asked = mem_alloc(results->len * sizeof(*asked));

	for (size_t first = 0; first < results->len; first++) {
		int64_t repo_id = results->items[first].session->row.repo_id;
		size_t count = 0;

		if (asked[first])
			continue;
		for (size_t i = first; i < results->len; i++) {
			if (results->items[i].session->row.repo_id != repo_id)
				continue;
			asked[i] = true;
			if (wants_forge(request, &results->items[i]))
				batch[count++] = &results->items[i];
		}
		if (count && request->progress)
			request->progress("Asking the forge about",
					  batch[0]->session->row.repo_path, 0, 0);
		if (count)
			merged_assess(store, request, servers, batch, count);
	}
}

static void note_branch_at_tip(struct assessment *result)
{
	const struct workspace *space = &result->session->space;
	AUTO(git) host = git_on_host(space->common_dir);
	struct oid branch;

	if (refs_direct_branch(&host, space->branch, &branch, NULL) == 0 &&
	    oid_eq(&branch, &result->tip))
		result->merged_branch = branch;
}

static void assess_landing(struct assessment *result)
{
	auto_error failure = { 0 };
	auto_free char *proof = NULL;

	if (landed_prove(result->session, &result->tip, &proof, &failure) < 0) {
		assessment_explain(result, result->verdict,
				   "%s; git cannot tell if it has landed: %s",
				   assessment_detail(result), failure.message);
		return;
	}
	result->facts.landed = answer_of(proof);
	if (!proof) {
		assessment_explain(result, result->verdict,
				   "%s; git finds no proof that it has landed",
				   assessment_detail(result));
		return;
	}
	assessment_explain(result, REMOVE_LANDED, "%s", proof);
	note_branch_at_tip(result);
}

/* The proof from git is costly, so it is sought only where it would change the verdict. */
static void conclude(const struct assess_request *request, struct assessment *result)
{
	struct rules by_merge = { .min_idle = request->rules.min_idle };
	struct facts if_landed = result->facts;
	time_t now = time(NULL);

	if_landed.landed = ANSWER_YES;
	result->verdict = cleanup_decide(&result->facts, &by_merge, now);
	if (cleanup_decide(&if_landed, &request->rules, now) == REMOVE_LANDED) {
		if (request->progress)
			request->progress("Searching the base branch for",
					  result->session->row.name, 0, 0);
		assess_landing(result);
	}
	if (verdict_is_safe(result->verdict))
		assessment_explain(result, REMOVE_UNMERGED, "%s",
				   result->verdict == KEEP_NO_PR ? "it has no pull request"
								 : assessment_detail(result));
	result->verdict = cleanup_decide(&result->facts, &request->rules, now);
	if (result->verdict == KEEP_ACTIVE &&
	    verdict_if_stopped(request, result) == REMOVE_MERGED) {
		const struct session_row *row = &result->session->row;

		assessment_explain(
			result, KEEP_ACTIVE,
			"#%lld has merged, and %s is waiting at its prompt: sessions stop %s",
			(long long)row->pr.number, str_or(row->agent, "its agent"), row->name);
	}
}

struct local_job {
	struct workers_job job;
	const struct assess_request *request;
	const struct tree_users *users;
	struct warm_up *warm_up;
};

static void run_local_job(struct workers_job *job, struct store *store, struct assessment *result)
{
	const struct local_job *local = CONTAINER_OF(job, struct local_job, job);

	assess_locally(store, local->request, local->users, result);
}

/* No sooner, since a token is looked for only if it will be needed. */
static void warm_up_if_wanted(struct workers_job *job, struct assessment *result)
{
	const struct local_job *local = CONTAINER_OF(job, struct local_job, job);

	if (wants_forge(local->request, result))
		warm_up_start(local->warm_up, result->session);
}

void assess(struct store *store, struct sessions *list, const struct assess_request *request,
	    struct assessments *results)
{
	TRACE_STEP();
	AUTO(tree_users) users = { 0 };
	AUTO(warm_up) warm_up = { .store = store, .config = request->config };
	struct local_job local = {
		.job = { .run = run_local_job, .progress = request->progress, .doing = "Checking" },
		.request = request,
		.users = &users,
		.warm_up = &warm_up,
	};

	VEC_EACH(session, list)
		if (session->row.state == STATE_READY)
			VEC_PUSH(results)->session = session;
	status_scan(store, &users);
	if (results->len > 1)
		local.job.done = warm_up_if_wanted;
	workers_each(store, results, &local.job);
	async_task_join(&warm_up.task);
	assess_merges(store, request, &warm_up.servers, results);
	VEC_EACH(result, results)
		conclude(request, result);
}

int assess_open_pull(struct store *store, const struct config *config, struct session *session,
		     struct pull_request *pull, struct error *err)
{
	AUTO(assessments) results = { 0 };

	assess(store, &(struct sessions){ .items = session, .len = 1 },
	       &(struct assess_request){
		       .fetch = FETCH_PRETEND, .config = config, .thorough = true },
	       &results);
	VEC_EACH(result, &results) {
		const char *fault = str_or(result->details[KEEP_FORGE_UNKNOWN],
					   result->details[KEEP_UNREADABLE]);

		if (!result->open.number && fault)
			return err_set(err, "%s", fault);
		*pull = result->open;
		result->open = (struct pull_request){ 0 };
	}
	return 0;
}

void assessments_free(struct assessments *results)
{
	VEC_EACH(result, results)
		assessment_free(result);
	VEC_FREE(results);
}
