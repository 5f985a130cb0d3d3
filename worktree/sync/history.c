#include "worktree/sync/history.h"

#include "base/str.h"
#include "worktree/git/repo.h"
#include "worktree/sync/transfer.h"

enum { FETCH_TIMEOUT_MS = 120 * 1000 };

static int has_commit(const struct git *git, const struct oid *oid, bool *yes, struct error *err)
{
	auto_free char *peeled = str_format("%s^{commit}", oid->hex);
	struct oid found;

	if (git_resolve(git, peeled, &found, err) < 0)
		return -1;
	*yes = oid_is_set(&found);
	return 0;
}

/* Once `head` is here, so are its ancestors: a commit that is absent is not among them. */
static int contains(const struct git *git, const struct oid *head, const struct oid *commit,
		    bool *yes, struct error *err)
{
	if (has_commit(git, commit, yes, err) < 0)
		return -1;
	return *yes ? git_contains(git, head, commit, yes, err) : 0;
}

int history_fetch_head(const struct repo *repo, const struct remote_head *head,
		       struct git *quarantined, struct error *err)
{
	bool is_here = false;

	if (has_commit(quarantined, &head->oid, &is_here, err) < 0 || is_here)
		return is_here ? 0 : -1;
	strv_set_env(&quarantined->env, "GIT_TERMINAL_PROMPT", "0");
	repo_reach_remotes(repo, quarantined);
	if (git_run(quarantined, err,
		    .args = ARGV("-c", "fetch.writeCommitGraph=false", "fetch", "--quiet",
				 "--no-tags", "--no-prune", "--no-write-fetch-head",
				 "--no-recurse-submodules", "--refmap=", "--", head->remote,
				 head->ref),
		    .timeout_ms = FETCH_TIMEOUT_MS) < 0 ||
	    has_commit(quarantined, &head->oid, &is_here, err) < 0)
		return -1;
	return is_here ? 0
		       : err_set(err, "%s of %s does not hold %s", head->ref, head->remote,
				 head->oid.hex);
}

static int fetch_and_check(const struct repo *repo, const char *scratch,
			   const struct remote_head *head, const struct oid *commit, bool *yes,
			   struct error *err)
{
	AUTO(quarantine) quarantine = { 0 };

	if (quarantine_open(&quarantine, repo->common_dir, scratch, err) < 0 ||
	    history_fetch_head(repo, head, &quarantine.git, err) < 0)
		return -1;
	return contains(&quarantine.git, &head->oid, commit, yes, err);
}

int history_head_contains(const struct repo *repo, const char *scratch,
			  const struct remote_head *head, const struct oid *commit, bool *yes,
			  struct error *err)
{
	AUTO(git) host = { 0 };
	bool here = false;

	*yes = oid_eq(&head->oid, commit);
	if (*yes)
		return 0;
	host = git_on_host(repo->common_dir);
	if (has_commit(&host, &head->oid, &here, err) < 0)
		return -1;
	if (here)
		return contains(&host, &head->oid, commit, yes, err);
	return fetch_and_check(repo, scratch, head, commit, yes, err);
}

int history_borrow(const struct workspace *space, const struct oid *commit,
		   const struct quarantine *quarantine, struct error *err)
{
	auto_buf revisions = { 0 };
	AUTO(oids) wants = { 0 };
	AUTO(oids) base = { 0 };
	AUTO(confined_git) confined = { 0 };
	auto_buf pack = { 0 };
	bool here = false;

	if (has_commit(&quarantine->git, commit, &here, err) < 0)
		return -1;
	if (here)
		return 0;
	oids_add(&wants, commit);
	oids_parse(&base, space->base_commit);
	oids_format(&wants, "", &revisions);
	oids_format(&base, "^", &revisions);
	if (confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0 ||
	    git_run(&confined.git, err,
		    .args = ARGV("pack-objects", "--revs", "--quiet", "--stdout",
				 "--exclude-promisor-objects"),
		    .input = &revisions, .out = &pack) < 0)
		return -1;
	/* Not --strict, which would demand the promised objects that a tree names. */
	if (git_run(&quarantine->git, err, .args = ARGV("index-pack", "--fsck-objects", "--stdin"),
		    .input = &pack) < 0)
		return -1;
	return transfer_check(&quarantine->git, &wants, &base, err);
}
