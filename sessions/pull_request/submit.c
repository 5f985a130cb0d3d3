#include "sessions/pull_request/submit.h"

#include <string.h>

#include "base/str.h"
#include "sessions/pull_request/remotes.h"
#include "sessions/pull_request/route.h"
#include "sessions/work/direct.h"
#include "sessions/work/sync.h"
#include "worktree/submodule/exchange.h"

enum {
	MAX_BODY_BYTES = 60 * 1000 /* forges refuse more */
};

/* Of each commit that the session made, oldest first. */
static int read_log(const struct session *session, const struct work_summary *work,
		    const char *format, struct buf *out, struct error *err)
{
	auto_free char *range = str_format("%s..%s", work->changes.merge_base.hex, work->tip.hex);
	AUTO(git) host = git_on_host(session->row.host_git_dir);

	return git_run(&host, err,
		       .args = ARGV("log", "--reverse", "--no-show-signature", "--encoding=UTF-8",
				    format, range, "--"),
		       .out = out);
}

/* The first commit's subject; its body if it is the only one, and else a list of them all. */
static int compose(const struct session *session, const struct work_summary *work,
		   struct buf *title, struct buf *body, struct error *err)
{
	const char *format = work->changes.commits == 1 ? "--format=%b" : "--format=- %s";

	if (read_log(session, work, "--format=%s", title, err) < 0 ||
	    read_log(session, work, format, body, err) < 0)
		return -1;
	buf_truncate(title, strcspn(buf_str(title), "\n"));
	if (body->len > MAX_BODY_BYTES)
		buf_truncate(body, MAX_BODY_BYTES);
	return 0;
}

/* A forge declines a second pull request only if it has the same base as the first. */
static void find_open(const struct forge_context *context, struct route *route)
{
	AUTO(forge_query) query = { .since = time(NULL) };

	strv_add(&query.branches, route->branch);
	forge_lookup(context, &query, 1);
	VEC_EACH(found, &query.found) {
		bool from_fork = !str_eq(found->remote, route->remote->name) ||
				 !str_eq(route->remote->url, route->remote->push_url);

		if (found->state != PR_OPEN || found->from_fork != from_fork)
			continue;
		route->open = *found;
		*found = (struct pull_request){ 0 };
		return;
	}
}

static int open_pull(const struct forge_context *context, const struct session *session,
		     const struct work_summary *work, const struct submit_request *request,
		     struct route *route, bool *existed, struct error *err)
{
	auto_buf title = { 0 };
	auto_buf body = { 0 };

	if (!route->open.number)
		find_open(context, route);
	*existed = route->open.number != 0;
	if (*existed)
		return 0;
	if (compose(session, work, &title, &body, err) < 0)
		return -1;
	const struct pr_proposal proposal = {
		.title = str_or(request->title, str_or(buf_str(&title), session->row.name)),
		.body = request->body ? request->body : str_trim(buf_str(&body)),
		.draft = request->draft,
		.head_remote = route->remote->name,
		.branch = route->branch,
		.base_remote = route->base_remote,
		.base = route->base,
	};
	if (forge_create(context, &proposal, &route->open, existed, err) < 0)
		return err_hint(err, "The branch is pushed. To try again: sessions pr %s",
				session->row.name);
	return 0;
}

static int gather(const struct store *store, const struct session *session,
		  struct work_summary *work, struct error *err)
{
	AUTO(refs) mirrored = { 0 };

	/* In this order, so that the host has the reviewed tip even if the agent goes on. */
	if (work_summary_take(store, session, false, work, err) < 0 ||
	    session_fetch(store, session, &mirrored, err) < 0)
		return -1;
	if (work->changes.commits)
		return 0;
	error_set(err, ERROR_FAILURE, "session '%s' has no commits of its own", session->row.name);
	return err_hint(err, "Commit its work first: sessions exec %s -- git commit",
			session->row.name);
}

int pull_submit(struct store *store, const struct config *config, struct session *session,
		const struct submit_request *request, struct submission *submission,
		struct error *err)
{
	AUTO(forge_access) access = { 0 };
	AUTO(pull_record) record = { 0 };
	AUTO(work_summary) work = { 0 };
	AUTO(route) route = { 0 };
	bool existed = false;

	if (direct_refuse(session, "push", err) < 0 || gather(store, session, &work, err) < 0 ||
	    pull_record_load(session, &record, err) < 0 ||
	    forge_access_open(&access, store, &config->forges, session->row.host_git_dir, err) <
		    0 ||
	    route_find(&access.context, session, &work, &record, &route, err) < 0 ||
	    route_push(&route, session, &work.tip, &record, &submission->pushed, err) < 0 ||
	    open_pull(&access.context, session, &work, request, &route, &existed, err) < 0)
		return -1;
	submission->remote = str_dup(route.remote->name);
	submission->branch = str_dup(route.branch);
	submission->created = !existed;
	submission->uncommitted = work.uncommitted;
	exchange_list_unpushed(&session->space, &work.tip, &submission->unpushed);
	str_set(&record.local_branch, str_or(work.branch, session->row.branch));
	record.tip = work.tip;
	if (pull_record_adopt(store, session, &record, &route.open, err) < 0)
		return -1;
	/* An open pull request was read before the push, and its checks are those of the new tip.
	 */
	str_set(&route.open.head, work.tip.hex);
	pull_record_refresh(store, &access.context, session, &route.open);
	return 0;
}

void submission_free(struct submission *submission)
{
	free(submission->remote);
	free(submission->branch);
	strv_free(&submission->unpushed);
}
