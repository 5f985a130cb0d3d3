#include "sessions/lifecycle/from_pull_request.h"

#include "base/str.h"
#include "sessions/lifecycle/create.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/pull_request/record.h"
#include "sessions/pull_request/remotes.h"
#include "worktree/sync/push.h"

static int fetch_head(const struct repo *repo, const struct pull_request *pull, struct oid *head,
		      struct error *err)
{
	struct oid named;

	if (push_peek(repo, pull->remote, pull->head_ref, &named, err) < 0 ||
	    push_fetch_ref(repo, pull->remote, pull->head_ref, err) < 0 ||
	    repo_resolve(repo, named.hex, head, err) < 0)
		return err_wrap(err, "cannot fetch pull request #%lld", (long long)pull->number);
	if (!oid_is_set(head))
		return err_set(err, "pull request #%lld changed while it was fetched: try again",
			       (long long)pull->number);
	return 0;
}

/* The remote-tracking name of the branch that it is to be merged into; NULL if that is gone. */
static char *fetch_target(const struct repo *repo, const struct pull_request *pull)
{
	auto_free char *ref = str_format("refs/heads/%s", str_or(pull->base, ""));
	auto_free char *name = str_format("%s/%s", pull->remote, str_or(pull->base, ""));
	struct oid tip;

	if (!ref_name_valid(ref) || push_fetch_ref(repo, pull->remote, ref, NULL) < 0 ||
	    repo_resolve(repo, name, &tip, NULL) < 0 || !oid_is_set(&tip))
		return NULL;
	return STEAL(name);
}

/* If the target holds the head already, or is gone, the last commit at least is its own. */
static struct oid find_fork_point(const struct repo *repo, const char *target,
				  const struct oid *head)
{
	auto_free char *parent = str_format("%s^", head->hex);
	AUTO(git) host = git_on_host(repo->common_dir);
	struct oid point = { 0 };
	struct oid tip;

	if (target && repo_resolve(repo, target, &tip, NULL) == 0 && oid_is_set(&tip))
		git_find_ancestor(&host, &tip, head, &point, NULL);
	if (!oid_is_set(&point) || oid_eq(&point, head))
		repo_resolve(repo, parent, &point, NULL);
	return oid_is_set(&point) ? point : *head;
}

static int remember(struct store *store, struct session *session, const struct pull_request *pull,
		    const struct oid *fork_point, struct error *err)
{
	AUTO(pull_record) record = { .local_branch = str_dup(session->row.branch) };

	oid_parse(&record.tip, session->row.base_commit);
	str_set(&session->row.base_commit, fork_point->hex);
	if (pull_record_adopt(store, session, &record, pull, err) < 0 ||
	    session_save_details(store, session, err) < 0)
		return err_wrap(err, "session '%s' was made, but not tied to its pull request",
				session->row.name);
	if (pull->state != PR_OPEN)
		store_note(store, "Pull request #%lld is %s already.", (long long)pull->number,
			   pr_state_name(pull->state));
	return 0;
}

int pull_join(struct store *store, const struct scope *scope, const struct config *config,
	      int64_t number, const struct start_request *request, struct session *session,
	      struct error *err)
{
	auto_free char *name = str_format("pr-%lld", (long long)number);
	const struct repo *repo = &scope->repo;
	struct start_request at_head = *request;
	AUTO(forge_access) access = { 0 };
	AUTO(pull_request) pull = { 0 };
	struct oid head;

	if (!repo->common_dir)
		return err_set(err, "%s\n  Run this in a repository, or name one with -C.",
			       scope->why_none);
	if (forge_access_open(&access, store, &config->forges, repo->common_dir, err) < 0 ||
	    forge_read(&access.context, NULL, number, &pull, err) < 0 ||
	    fetch_head(repo, &pull, &head, err) < 0)
		return -1;
	auto_free char *target = fetch_target(repo, &pull);
	struct oid fork_point = find_fork_point(repo, target, &head);
	at_head.name = str_or(request->name, name);
	at_head.base = str_or(target, fork_point.hex);
	at_head.commit = head.hex;
	if (session_create(store, scope, &at_head, session, err) < 0)
		return -1;
	return remember(store, session, &pull, &fork_point, err);
}
