#include "sessions/cleanup/merged.h"

#include <string.h>

#include "base/str.h"
#include "base/trace.h"
#include "sessions/cleanup/rebased.h"
#include "sessions/pull_request/record.h"
#include "sessions/pull_request/remotes.h"
#include "worktree/git/quarantine.h"
#include "worktree/git/refs.h"
#include "worktree/git/refs_direct.h"
#include "worktree/git/repo.h"
#include "worktree/git/squash_proof.h"
#include "worktree/sync/history.h"
#include "worktree/sync/push.h"

enum { SHORT_OID = 12 };

/* The branch that a ref stands for: `main` for refs/heads/main and refs/remotes/origin/main. */
static const char *branch_of(const char *ref)
{
	const char *tracking = str_after(ref, "refs/remotes/");
	const char *slash = tracking ? strchr(tracking, '/') : NULL;

	return slash ? slash + 1 : str_after(ref, "refs/heads/");
}

/* The base branch and the remotes' default branches, here and on each remote. */
static int list_targets(const struct git *host, const struct session_row *row, struct refs *targets,
			struct error *err)
{
	auto_strv names = { 0 };
	AUTO(refs) refs = { 0 };

	if (refs_list(host, "refs/heads/", false, &refs, err) < 0 ||
	    refs_list(host, "refs/remotes/", false, &refs, err) < 0)
		return -1;
	VEC_EACH(ref, &refs) {
		const char *branch = branch_of(ref->target ? ref->target : ref->name);

		if (branch &&
		    (ref->target || str_eq(row->base, branch) || str_eq(row->base, ref->name) ||
		     str_eq(row->base, str_after(ref->name, "refs/remotes/"))))
			strv_add_unique(&names, branch);
	}
	/* Being pushed, or on its own branch, is not landing. */
	VEC_EACH(ref, &refs)
		if (!ref->target && strv_has(&names, branch_of(ref->name)) &&
		    !str_eq(branch_of(ref->name), row->branch))
			refs_add(targets, "", strchr(ref->name + strlen("refs/"), '/') + 1,
				 &ref->oid);
	return 0;
}

static int prove_in(const struct quarantine *objects, const struct oid *tip,
		    const struct ref *target, char **proof, struct error *err)
{
	bool merged = false;
	struct oid holder;

	if (git_contains(&objects->git, &target->oid, tip, &merged, err) < 0)
		return -1;
	if (merged) {
		*proof = str_format("its commits are in %s", target->name);
		return 0;
	}
	if (squash_proof_find(&objects->git, objects->objects, tip, &target->oid, &holder, err) < 0)
		return -1;
	if (oid_is_set(&holder))
		*proof = str_format("its changes are in %s since %.*s", target->name, SHORT_OID,
				    holder.hex);
	return 0;
}

int landed_prove(const struct session *session, const struct oid *tip, char **proof,
		 struct error *err)
{
	const struct workspace *space = &session->space;
	AUTO(quarantine) objects = { 0 };
	AUTO(refs) targets = { 0 };
	AUTO(oids) tried = { 0 };

	*proof = NULL;
	if (quarantine_open(&objects, space->common_dir, space->dir, err) < 0 ||
	    list_targets(&objects.git, &session->row, &targets, err) < 0 ||
	    history_borrow(space, tip, &objects, err) < 0)
		return -1;
	VEC_EACH(target, &targets) {
		if (*proof || oids_search(&tried, &target->oid))
			continue;
		if (prove_in(&objects, tip, target, proof, err) < 0)
			return -1;
		oids_add(&tried, &target->oid);
		oids_sort(&tried);
	}
	return 0;
}

static int holds(const struct session *session, struct pull_request *pr, const struct oid *commit,
		 bool *yes, struct error *err)
{
	struct repo repo = { .common_dir = session->row.host_git_dir,
			     .path = session->row.repo_path };
	struct remote_head head = { .remote = pr->remote, .ref = pr->head_ref };

	if (remotes_resolve_head(repo.common_dir, repo.path, pr, err) < 0)
		return -1;
	if (!pr->head || !oid_parse(&head.oid, pr->head))
		return err_set(err, "its head is not a commit");
	if (history_head_contains(&repo, session->space.dir, &head, commit, yes, err) < 0)
		return -1;
	*yes = *yes || rebased_into(&repo, &session->space, &head, commit);
	return 0;
}

static void note_merged_branch(struct assessment *result, struct pull_request *pr)
{
	const struct workspace *space = &result->session->space;
	AUTO(git) host = git_on_host(space->common_dir);
	bool merged = false;
	struct oid branch;

	if (refs_direct_branch(&host, space->branch, &branch, NULL) < 0 || !oid_is_set(&branch))
		return;
	if (oid_eq(&branch, &result->tip) ||
	    (holds(result->session, pr, &branch, &merged, NULL) == 0 && merged))
		result->merged_branch = branch;
}

/* The merged pull request that holds the tip, or NULL. */
static const struct pull_request *find_proof(struct assessment *result,
					     const struct pull_requests *found)
{
	result->facts.tip_merged = ANSWER_NO;
	VEC_EACH(pr, found) {
		auto_error failure = { 0 };
		bool yes = false;

		if (pr->state != PR_MERGED || result->facts.has_commits != ANSWER_YES)
			continue;
		if (holds(result->session, pr, &result->tip, &yes, &failure) < 0) {
			result->facts.tip_merged = ANSWER_UNKNOWN;
			assessment_explain(result, KEEP_FORGE_UNKNOWN,
					   "cannot read what #%lld merged: %s",
					   (long long)pr->number, failure.message);
		} else if (yes) {
			result->facts.tip_merged = ANSWER_YES;
			note_merged_branch(result, pr);
			return pr;
		}
	}
	return NULL;
}

static struct pull_request *newest(const struct pull_requests *found, enum pr_state state)
{
	struct pull_request *best = NULL;

	VEC_EACH(pr, found)
		if (pr->state == state && (!best || pr->number > best->number))
			best = pr;
	return best;
}

static void remember(struct store *store, struct session *session, const struct pull_request *pr)
{
	struct pr_row *row = &session->row.pr;
	const char *state = pr ? pr_state_name(pr->state) : NULL;

	if (row->number == (pr ? pr->number : 0) && str_eq(row->state, state))
		return;
	row->number = pr ? pr->number : 0;
	str_set(&row->state, state);
	str_set(&row->url, pr ? pr->url : NULL);
	str_set(&row->checks, NULL);
	str_set(&row->review, NULL);
	/* Only `list` reads it back, and no decision rests on it. */
	db_session_set_pr(&store->db, session->row.id, row, NULL);
}

static void explain_pr(struct assessment *result, enum verdict verdict,
		       const struct pull_request *pr, const char *what)
{
	if (pr)
		assessment_explain(result, verdict, "pull request #%lld %s", (long long)pr->number,
				   what);
}

static void take_answer(struct store *store, const struct forge_query *query,
			struct assessment *result)
{
	if (query->outcome == FORGE_UNKNOWN) {
		assessment_explain(result, KEEP_FORGE_UNKNOWN, "%s",
				   str_or(query->detail, "no answer"));
		return;
	}
	struct pull_request *open = newest(&query->found, PR_OPEN);
	const struct pull_request *merged = newest(&query->found, PR_MERGED);
	const struct pull_request *closed = newest(&query->found, PR_CLOSED);
	const struct pull_request *proof = open ? NULL : find_proof(result, &query->found);
	bool has_commits = result->facts.has_commits == ANSWER_YES;

	result->facts.pr_open = answer_of(open);
	result->facts.pr_merged = answer_of(merged);
	result->facts.pr_closed = answer_of(closed);
	result->lacks_forge = query->outcome == FORGE_NONE;
	result->forge_answered = query->outcome == FORGE_ANSWERED;
	if (!has_commits)
		assessment_explain(result, KEEP_NO_PR, "it has no commits of its own");
	else if (query->outcome == FORGE_NONE)
		assessment_explain(result, KEEP_NO_PR, "%s", str_or(query->detail, "no forge"));
	else
		assessment_explain(result, KEEP_NO_PR, "it has no pull request");
	explain_pr(result, KEEP_PR_OPEN, open, "is open");
	explain_pr(result, KEEP_PR_CLOSED, closed, "was closed without merging");
	explain_pr(result, KEEP_NEW_COMMITS, merged,
		   "was merged without the session's last commit");
	explain_pr(result, REMOVE_MERGED, proof, "was merged");
	const struct pull_request *ended = merged ? merged : closed;
	remember(store, result->session,
		 open ? open : (proof ? proof : (has_commits ? ended : NULL)));
	if (open) {
		result->open = *open;
		*open = (struct pull_request){ 0 };
	}
}

/* No pull request that ended before this holds the tip. A branch may be older than its session. */
static time_t work_began(const struct assessment *result)
{
	const struct session_row *row = &result->session->row;
	auto_free char *line = NULL;
	int64_t committed = 0;

	if ((row->owns_branch && !row->adopted) || result->facts.has_commits != ANSWER_YES)
		return row->created_at;
	AUTO(git) host = git_on_host(row->host_git_dir);
	git_line(&host,
		 ARGV("log", "-1", "--no-show-signature", "--format=%at", result->tip.hex, "--"),
		 &line, NULL);
	if (line && str_to_int(line, &committed) && committed < row->created_at)
		return committed;
	return row->created_at;
}

static void make_query(const struct pushes *pushes, const struct assessment *result,
		       struct forge_query *query)
{
	bool at_base = str_eq(result->tip.hex, result->session->space.base_commit);

	strv_add_all(&query->branches, strv_argv(&result->branches));
	pushed_names_on_host(pushes, at_base ? &(struct oid){ 0 } : &result->tip, &query->branches);
	/* A damaged record is reported by pull_record_complete. */
	pull_record_branches(result->session, &query->branches, NULL);
	if (result->facts.has_commits == ANSWER_YES)
		query->tip = str_dup(result->tip.hex);
	query->since = work_began(result);
}

static void run_warm_up(struct async_task *task)
{
	struct warm_up *self = CONTAINER_OF(task, struct warm_up, task);
	AUTO(forge_access) access = { 0 };

	if (forge_access_open(&access, self->store, &self->config->forges, self->common_dir, NULL) <
	    0)
		return;
	access.context.servers = &self->servers;
	forge_warm_up(&access.context);
}

void warm_up_start(struct warm_up *warm_up, const struct session *session)
{
	if (warm_up->common_dir)
		return;
	warm_up->common_dir = str_dup(session->row.host_git_dir);
	warm_up->task.run = run_warm_up;
	async_task_start(&warm_up->task);
}

void warm_up_free(struct warm_up *warm_up)
{
	async_task_join(&warm_up->task);
	forge_servers_free(&warm_up->servers);
	free(warm_up->common_dir);
}

void merged_assess(struct store *store, const struct assess_request *request,
		   struct forge_servers *servers, struct assessment **batch, size_t count)
{
	TRACE_STEP();
	auto_free struct forge_query *queries = mem_alloc(count * sizeof(*queries));
	const char *common_dir = batch[0]->session->row.host_git_dir;
	AUTO(forge_access) access = { 0 };
	AUTO(pushes) pushes = { 0 };
	auto_error failure = { 0 };
	bool ready = forge_access_open(&access, store, &request->config->forges, common_dir,
				       &failure) == 0 &&
		     pushes_read(common_dir, &pushes, &failure) == 0;

	for (size_t i = 0; i < count; i++)
		make_query(&pushes, batch[i], &queries[i]);
	if (ready) {
		access.context.servers = servers;
		forge_lookup(&access.context, queries, count);
	}
	for (size_t i = 0; i < count; i++) {
		if (failure.message)
			str_set(&queries[i].detail, failure.message);
		pull_record_complete(&access.context, batch[i]->session, &queries[i]);
		take_answer(store, &queries[i], batch[i]);
		forge_query_free(&queries[i]);
	}
	/* Last, so that a fault here cannot spoil an answer on which a verdict rests. */
	for (size_t i = 0; i < count && request->with_checks; i++)
		if (batch[i]->open.number)
			pull_record_refresh(store, &access.context, batch[i]->session,
					    &batch[i]->open);
}
