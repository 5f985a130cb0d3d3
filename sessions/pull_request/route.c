#include "sessions/pull_request/route.h"

#include "base/str.h"
#include "sessions/pull_request/remotes.h"
#include "worktree/sync/push.h"

enum { MAX_PUSHED_BRANCHES = 100 };

static struct repo repo_of(const struct session *session)
{
	return (struct repo){ .common_dir = session->row.host_git_dir,
			      .path = session->row.repo_path };
}

static int refs_direct_remote_branch(const struct session *session, const char *place,
				     const char *branch, struct oid *tip, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", branch);
	struct repo repo = repo_of(session);

	return push_peek(&repo, place, ref, tip, err);
}

static int refuse_branch(const struct session *session, const char *branch, const char *why,
			 struct error *err)
{
	error_set(err, ERROR_REFUSED, "not pushing session '%s' to '%s', which %s",
		  session->row.name, branch, why);
	return err_hint(err, "Give it a branch of its own: sessions exec %s -- git switch -c NEW",
			session->row.name);
}

/* Whether the tip is the recorded work, added to or rewritten, rather than something else. */
static bool continues(const struct session *session, const struct work_summary *work,
		      const struct pull_record *record)
{
	AUTO(git) host = { 0 };
	bool contains = false;

	if (str_eq(str_or(work->branch, session->row.branch), record->local_branch))
		return true;
	host = git_on_host(session->row.host_git_dir);
	return git_contains(&host, &work->tip, &record->tip, &contains, NULL) == 0 && contains;
}

/* A forge does not say which remote a fork is, so look for the one that has the branch. */
static int find_fork(const struct forge_context *context, const struct session *session,
		     const struct pull_record *record, struct route *route, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", route->branch);
	const struct forge_remote *target = remotes_find(context, route->open.remote);

	VEC_EACH(remote, context->remotes) {
		struct oid tip = pull_record_pushed(record, remote->name, ref);

		if (target && str_eq(remote->push_url, target->url))
			continue;
		if (oid_is_set(&tip) ||
		    (refs_direct_remote_branch(session, remote->push_url, route->branch, &tip,
					       NULL) == 0 &&
		     oid_is_set(&tip) && str_eq(tip.hex, route->open.head))) {
			route->remote = remote;
			return 0;
		}
	}
	error_set(err, ERROR_FAILURE,
		  "pull request #%lld comes from a fork that is not a remote here",
		  (long long)route->open.number);
	return err_hint(err, "Add it, and run this again: git remote add NAME URL");
}

static int follow_open(const struct forge_context *context, const struct session *session,
		       const struct pull_record *record, struct route *route, struct error *err)
{
	if (forge_read(context, record->remote, record->number, &route->open, err) < 0)
		return -1;
	if (route->open.state != PR_OPEN) {
		pull_request_free(&route->open);
		return 0;
	}
	route->branch = str_dup(str_or(route->open.branch, ""));
	route->base = str_dup(route->open.base);
	route->remote = remotes_find(context, record->remote);
	str_set(&route->base_remote, record->remote);
	if (route->open.from_fork || !route->remote)
		return find_fork(context, session, record, route, err);
	return 0;
}

/* As `git push` chooses, from the host's config alone. */
static int choose_remote(const struct forge_context *context, const struct session *session,
			 struct route *route, struct error *err)
{
	auto_free char *key = str_format("branch.%s.pushRemote", route->branch);
	auto_free char *name = NULL;
	AUTO(git) host = git_on_host(session->row.host_git_dir);

	if (git_line(&host, ARGV("config", "--get", key), &name, err) < 0 ||
	    (!name &&
	     git_line(&host, ARGV("config", "--get", "remote.pushDefault"), &name, err) < 0))
		return -1;
	route->remote = remotes_find(context, str_or(name, "origin"));
	if (!route->remote && name)
		return err_set(err, "git is set to push to '%s', which is not a remote", name);
	if (!route->remote)
		route->remote = remotes_find(context, route->base_remote);
	return 0;
}

/* The session's base as a branch's name on a remote. Borrowed. */
static const char *base_name(const struct forge_context *context, const char *base)
{
	if (str_starts(base, "refs/heads/"))
		return str_after(base, "refs/heads/");
	base = str_or(str_after(base, "refs/remotes/"), base);
	VEC_EACH(remote, context->remotes) {
		const char *rest = str_after(base, remote->name);

		if (rest && *rest == '/')
			return rest + 1;
	}
	return base;
}

static int choose_base(const struct forge_context *context, const struct session *session,
		       const char *default_branch, struct route *route, struct error *err)
{
	const char *name = base_name(context, session->row.base);
	struct oid tip = { 0 };

	if (!str_eq(name, session->row.branch) && !str_eq(name, default_branch) &&
	    refs_direct_remote_branch(session, route->base_remote, name, &tip, err) < 0)
		return -1;
	route->base = str_dup(oid_is_set(&tip) ? name : default_branch);
	return 0;
}

/* A fork's pull requests go to its parent, unless a remote called "upstream" says where they go. */
static int choose_target(const struct forge_context *context, const struct session *session,
			 const struct forge_record *repo, struct route *route, struct error *err)
{
	AUTO(forge_record) parent = { 0 };

	if (!repo->parent_url || str_eq(route->base_remote, "upstream"))
		return choose_base(context, session, repo->default_branch, route, err);
	str_set(&route->base_remote, repo->parent_url);
	if (forge_read_record(context, route->base_remote, &parent, err) < 0)
		return -1;
	return choose_base(context, session, parent.default_branch, route, err);
}

int route_find(const struct forge_context *context, const struct session *session,
	       const struct work_summary *work, const struct pull_record *record,
	       struct route *route, struct error *err)
{
	AUTO(forge_record) repo = { 0 };
	const char *base_remote = NULL;

	if (forge_base_remote(context, &base_remote, err) < 0)
		return -1;
	route->base_remote = str_dup(base_remote);
	if (record->number && remotes_reach(context, record->remote) &&
	    continues(session, work, record) &&
	    follow_open(context, session, record, route, err) < 0)
		return -1;
	/* A fork's default branch is fair game if the pull request comes from it. */
	if (route->open.from_fork)
		return 0;
	if (forge_read_record(context, route->base_remote, &repo, err) < 0)
		return -1;
	if (!route->open.number) {
		route->branch = str_dup(str_or(work->branch, session->row.branch));
		if (choose_remote(context, session, route, err) < 0 ||
		    choose_target(context, session, &repo, route, err) < 0)
			return -1;
	}
	if (str_eq(route->branch, repo.default_branch))
		return refuse_branch(session, route->branch, "is the default branch", err);
	if (str_eq(route->branch, route->base))
		return refuse_branch(session, route->branch, "is its base", err);
	return 0;
}

/* Without an answer from the forge, the branch is treated as anyone else's. */
static void match_open(const struct forge_context *context, const struct session *session,
		       const struct pull_record *record, struct route *route)
{
	AUTO(route) open = { 0 };

	if (!record->number || !remotes_reach(context, record->remote) ||
	    follow_open(context, session, record, &open, NULL) < 0 || !open.open.number)
		return;
	route->base = STEAL(open.base);
	if (open.remote != route->remote || !str_eq(open.branch, route->branch))
		return;
	route->open = open.open;
	open.open = (struct pull_request){ 0 };
}

static int check_not_default(const struct route *route, const struct session *session,
			     const char *ref, struct error *err)
{
	struct repo repo = repo_of(session);
	AUTO(refs) heads = { 0 };

	repo.unattended = route->unattended;
	if (push_list(&repo, route->remote->push_url, "HEAD", &heads, err) < 0)
		return err_wrap(err, "cannot reach the remote '%s'", route->remote->name);
	VEC_EACH(head, &heads)
		if (str_eq(head->name, "HEAD") && str_eq(head->target, ref))
			return refuse_branch(session, route->branch, "is the default branch", err);
	return 0;
}

int route_to(const struct forge_context *context, const struct session *session,
	     const struct pull_record *record, const struct forge_remote *remote, const char *ref,
	     struct route *route, struct error *err)
{
	const char *branch = str_after(ref, "refs/heads/");
	struct oid ours = pull_record_pushed(record, remote->name, ref);

	if (!branch)
		return refuse_branch(session, ref, "is not a branch", err);
	if (str_eq(branch, "HEAD") || str_starts(branch, "refs/"))
		return refuse_branch(session, branch, "git would take for another ref", err);
	if (!oid_is_set(&ours) && record->pushed.len >= MAX_PUSHED_BRANCHES)
		return err_refuse(err, "session '%s' has pushed %d branches, which is the limit",
				  session->row.name, MAX_PUSHED_BRANCHES);
	route->remote = remote;
	route->branch = str_dup(branch);
	if (check_not_default(route, session, ref, err) < 0)
		return -1;
	if (oid_is_set(&ours) || str_eq(branch, session->row.branch))
		return 0;
	match_open(context, session, record, route);
	if (str_eq(branch, route->base) ||
	    (!route->open.number && str_eq(branch, base_name(context, session->row.base))))
		return refuse_branch(session, branch, "is its base", err);
	return 0;
}

/* A name that the agent chose must be new, on the remote and on the host. */
static int check_unclaimed(const struct route *route, const struct session *session,
			   const struct oid *there, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", route->branch);
	AUTO(git) host = git_on_host(session->row.host_git_dir);
	struct oid here;

	if (git_resolve(&host, ref, &here, err) < 0)
		return -1;
	if (oid_is_set(there) || oid_is_set(&here))
		return refuse_branch(session, route->branch, "exists and is not the session's own",
				     err);
	return 0;
}

static int check_fast_forward(const struct route *route, const struct session *session,
			      const struct oid *tip, const struct oid *there, struct error *err)
{
	AUTO(git) host = git_on_host(session->row.host_git_dir);
	bool contains = false;

	/* This fails for a commit that the host lacks, and which the tip then lacks too. */
	if (git_contains(&host, tip, there, &contains, NULL) == 0 && contains)
		return 0;
	error_set(err, ERROR_REFUSED, "'%s' on %s has commits that session '%s' lacks",
		  route->branch, route->remote->name, session->row.name);
	return err_hint(err,
			"Run `git fetch %s`, and merge or rebase in the session; or move it to "
			"a new branch.",
			route->remote->name);
}

int route_push(const struct route *route, const struct session *session, const struct oid *tip,
	       struct pull_record *record, bool *pushed, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", route->branch);
	struct push push = { .remote = route->remote->name, .ref = ref, .commit = *tip };
	struct oid ours = pull_record_pushed(record, push.remote, ref);
	bool is_own = route->open.number || oid_is_set(&ours) ||
		      str_eq(route->branch, session->row.branch);
	struct repo repo = repo_of(session);
	struct oid there;

	repo.unattended = route->unattended;
	if (!ref_name_valid(ref))
		return err_set(err, "'%s' is not a valid branch name", route->branch);
	if (push_peek(&repo, route->remote->push_url, ref, &there, err) < 0)
		return err_wrap(err, "cannot reach the remote '%s'", push.remote);
	*pushed = !oid_eq(&there, tip);
	if (!*pushed)
		return 0;
	if (!is_own && check_unclaimed(route, session, &there, err) < 0)
		return -1;
	if (!oid_is_set(&there) || oid_eq(&there, &ours))
		push.lease = &there;
	else if (check_fast_forward(route, session, tip, &there, err) < 0)
		return -1;
	if (route->dry_run)
		return 0;
	if (push_send(&repo, &push, err) < 0)
		return err_wrap(err, "cannot push '%s' to %s", route->branch, push.remote);
	pull_record_set_pushed(record, push.remote, ref, tip);
	return pull_record_save(session, record, err);
}

void route_free(struct route *route)
{
	free(route->branch);
	free(route->base);
	free(route->base_remote);
	pull_request_free(&route->open);
}
