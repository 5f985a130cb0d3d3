#include "sessions/lifecycle/start.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/work/sync.h"
#include "worktree/private/link.h"
#include "worktree/sync/fetch.h"

int start_check_branch(const char *branch, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", branch);

	if (!ref_name_valid(ref) || *branch == '-' || str_in(branch, ARGV("HEAD", "@")))
		return err_usage(err, "'%s' is not a valid branch name", branch);
	return 0;
}

/* The remote that `base` names, or else all of them. */
static int fetch_remotes(const struct repo *repo, const char *base, struct error *err)
{
	auto_free char *first = str_ndup(base, strcspn(base, "/"));
	auto_strv remotes = { 0 };

	if (repo_remote_names(repo->common_dir, &remotes, err) < 0)
		return -1;
	if (!remotes.len)
		return err_set(err, "--fetch needs a remote, and this repository has none");
	VEC_EACH(remote, &remotes)
		if ((str_eq(*remote, first) || !strv_has(&remotes, first)) &&
		    repo_fetch(repo, *remote, err) < 0)
			return err_wrap(err, "cannot fetch '%s'", *remote);
	return 0;
}

/* Who asks for a fetch wants the latest: the upstream, unless the local branch has more. */
static void prefer_upstream(const struct repo *repo, char **base, struct oid *commit)
{
	auto_free char *revision = str_format("%s@{upstream}", *base);
	auto_free char *upstream = NULL;
	AUTO(git) host = git_on_host(repo->common_dir);
	struct oid newer;
	bool ahead = false;

	if (**base == '-' ||
	    git_line(&host, ARGV("rev-parse", "--abbrev-ref", revision), &upstream, NULL) < 0 ||
	    !upstream || repo_resolve(repo, upstream, &newer, NULL) < 0 ||
	    git_contains(&host, &newer, commit, &ahead, NULL) < 0 || !ahead)
		return;
	*commit = newer;
	str_set(base, upstream);
}

/* In a session's folder, the current HEAD is that session's. */
static int find_session_head(struct store *store, int64_t id, char **base, struct oid *commit,
			     struct error *err)
{
	AUTO(session) parent = { 0 };
	AUTO(refs) mirrored = { 0 };

	if (session_load(store, id, &parent, err) < 0 || session_require_ready(&parent, err) < 0)
		return -1;
	if ((parent.space.linked ? session_sync(store, &parent, err)
				 : session_fetch(store, &parent, &mirrored, err)) < 0)
		return -1;
	str_set(base, parent.row.branch);
	return fetch_saved_tip(&parent.space, commit, err);
}

static int find_head(struct store *store, const struct scope *scope, char **base,
		     struct oid *commit, struct error *err)
{
	if (scope->session_id ? find_session_head(store, scope->session_id, base, commit, err) < 0
			      : repo_head(&scope->repo, commit, base, err) < 0)
		return -1;
	if (!oid_is_set(commit))
		return err_set(err,
			       "the current branch has no commit yet: make one, or use --base");
	if (!*base)
		*base = str_dup(commit->hex);
	return 0;
}

static void suggest_nearest_ref(const struct repo *repo, const char *base, struct error *err)
{
	auto_strv names = { 0 };
	AUTO(refs) refs = { 0 };
	AUTO(git) host = git_on_host(repo->common_dir);

	refs_list(&host, NULL, false, &refs, NULL);
	VEC_EACH(ref, &refs)
		for (const char *const *kind = ARGV("refs/heads/", "refs/remotes/", "refs/tags/");
		     *kind; kind++)
			if (str_starts(ref->name, *kind))
				strv_add(&names, str_after(ref->name, *kind));
	const char *nearest = text_nearest(base, strv_argv(&names));
	/* A tag may name something other than a commit. */
	if (nearest && !str_eq(nearest, base))
		error_append(err, "Did you mean '%s'?", nearest);
}

static int unknown_base(const struct repo *repo, const char *base, bool fetched, struct error *err)
{
	error_set(err, ERROR_FAILURE, "the base '%s' is not a commit of this repository", base);
	suggest_nearest_ref(repo, base, err);
	if (fetched || repo_lacks_remote(repo->common_dir))
		return -1;
	return err_hint(err, "If it is new on the remote, add --fetch.");
}

/* Git's rules try these in order, and would take an old tag for the branch of the same name. */
static int check_unambiguous(const struct repo *repo, const char *base, struct error *err)
{
	auto_free char *name = str_ndup(base, strcspn(base, "~^"));
	AUTO(git) host = git_on_host(repo->common_dir);
	auto_strv wanted = { 0 };
	auto_strv found = { 0 };
	auto_buf out = { 0 };

	strv_add_all(&wanted, ARGV("for-each-ref", "--format=%(refname)"));
	for (const char *const *kind = ARGV("", "tags/", "heads/", "remotes/"); *kind; kind++)
		strv_format(&wanted, "refs/%s%s", *kind, name);
	if (git_run(&host, err, .args = strv_argv(&wanted), .out = &out) < 0)
		return -1;
	for (char *rest = buf_str(&out), *ref; (ref = str_next(&rest, '\n'));)
		if (strv_has(&wanted, ref))
			strv_add(&found, ref);
	if (found.len < 2)
		return 0;
	error_set(err, ERROR_FAILURE, "the base '%s' is ambiguous", name);
	return err_hint(err, "Say which you mean: --base %s, or --base %s", found.items[0],
			found.items[1]);
}

int start_find_base(struct store *store, const struct scope *scope,
		    const struct start_request *request, struct session_row *row, struct error *err)
{
	bool head = !request->base || str_eq(request->base, "HEAD");
	struct oid commit = { 0 };

	if (request->commit) {
		row->base = str_dup(request->base);
		row->base_commit = str_dup(request->commit);
		return 0;
	}
	if (request->fetch && fetch_remotes(&scope->repo, str_or(request->base, ""), err) < 0)
		return -1;
	str_set(&row->base, head ? NULL : request->base);
	if ((head ? find_head(store, scope, &row->base, &commit, err)
		  : repo_resolve(&scope->repo, row->base, &commit, err)) < 0)
		return -1;
	if (!oid_is_set(&commit))
		return unknown_base(&scope->repo, row->base, request->fetch, err);
	if (!head && check_unambiguous(&scope->repo, row->base, err) < 0)
		return -1;
	if (request->fetch)
		prefer_upstream(&scope->repo, &row->base, &commit);
	row->base_commit = str_dup(commit.hex);
	return 0;
}

int start_check_name_free(struct store *store, int64_t repo_id, const char *name, struct error *err)
{
	AUTO(session_rows) rows = { 0 };

	if (db_sessions_find(&store->db,
			     &(struct session_filter){ .repo_id = repo_id, .name = name }, &rows,
			     err) < 0)
		return -1;
	VEC_EACH(row, &rows)
		if (session_is_present(row))
			return err_set(err, "there is already a session called '%s'", name);
	return 0;
}

struct claim {
	struct git host;
	const struct refs *host_refs;
	struct session_rows sessions; /* of the repository */
};

static void claim_free(struct claim *claim)
{
	git_free(&claim->host);
	session_rows_free(&claim->sessions);
}

static const struct oid *find_branch(const struct claim *claim, const char *branch)
{
	auto_free char *ref = str_format("refs/heads/%s", branch);

	return refs_value(claim->host_refs, ref);
}

static const struct session_row *user_of(const struct claim *claim, const char *branch,
					 bool removed)
{
	VEC_EACH(row, &claim->sessions)
		if (str_eq(row->branch, branch) && (row->state == STATE_REMOVED) == removed)
			return row;
	return NULL;
}

static bool was_ever_used(const struct claim *claim, const char *prefix, const char *name)
{
	auto_free char *branch = str_format("%s%s", prefix, name);

	VEC_EACH(row, &claim->sessions)
		if (str_eq(row->name, name))
			return true;
	return oid_is_set(find_branch(claim, branch));
}

static char *make_up_name(const struct claim *claim, const struct start_request *request)
{
	auto_free char *stem = names_from_prompt(str_or(request->prompt, ""));
	char *name = str_dup(stem);
	int64_t highest = 0;

	for (int number = 2; name && was_ever_used(claim, request->config->branch_prefix, name);
	     number++)
		str_take(&name, str_format("%s-%d", stem, number));
	if (name)
		return name;
	VEC_EACH(row, &claim->sessions) {
		int64_t number = 0;

		if (str_starts(row->name, "task-") &&
		    str_to_int(row->name + strlen("task-"), &number) && number > highest &&
		    number < INT64_MAX)
			highest = number;
	}
	return str_format("task-%lld", (long long)highest + 1);
}

/* Git keeps branches as it keeps files, so `a` and `a/b` cannot both exist. */
static int check_no_clash(const struct claim *claim, const char *branch, struct error *err)
{
	VEC_EACH(ref, claim->host_refs) {
		const char *other = str_after(ref->name, "refs/heads/");

		if (!other || str_eq(other, branch) ||
		    !(path_within(branch, other) || path_within(other, branch)))
			continue;
		error_set(err, ERROR_FAILURE,
			  "git cannot have a branch '%s' beside your branch '%s'", branch, other);
		return err_hint(err, "Name another with --branch, or choose a prefix for good: "
				     "sessions config set branchPrefix agent/");
	}
	return 0;
}

/* A removed session of the same name may have left its branch, which stays as it is. */
static int claim_usual_branch(struct store *store, const struct claim *claim, const char *prefix,
			      struct session_row *row, struct error *err)
{
	auto_free char *usual = str_format("%s%s", prefix, row->name);

	if (start_check_branch(usual, err) < 0)
		return -1;
	row->branch = str_dup(usual);
	for (int suffix = 2;; suffix++) {
		if (!oid_is_set(find_branch(claim, row->branch)) &&
		    !user_of(claim, row->branch, false))
			break;
		if (suffix == 2 && !user_of(claim, usual, true) && !user_of(claim, usual, false)) {
			error_set(err, ERROR_FAILURE, "the branch '%s' already exists", usual);
			error_append(err, "Choose another name, or work on it with --branch %s",
				     usual);
			return err_hint(err, "If it is merged, delete it: git branch -d %s", usual);
		}
		str_take(&row->branch, str_format("%s-%d", usual, suffix));
	}
	if (!str_eq(row->branch, usual))
		store_note(store, "The branch %s belongs to another session, so this one uses %s.",
			   usual, row->branch);
	row->owns_branch = row->mode == MODE_WORKTREE;
	return 0;
}

static int claim_named_branch(const struct claim *claim, const struct start_request *request,
			      struct session_row *row, struct error *err)
{
	auto_free char *ref = str_format("refs/heads/%s", request->branch);
	auto_free char *user = NULL;
	struct oid tip = *find_branch(claim, request->branch);

	row->branch = str_dup(request->branch);
	row->owns_branch = row->mode == MODE_WORKTREE && !oid_is_set(&tip);
	if (!oid_is_set(&tip))
		return 0;
	if (request->base && !request->base_is_default)
		return err_set(err, "the branch '%s' already exists, so it cannot start from '%s'",
			       row->branch, request->base);
	if (row->mode == MODE_WORKTREE && link_checked_out_at(&claim->host, ref, &user, err) < 0)
		return -1;
	if (user) {
		error_set(err, ERROR_FAILURE, "the branch '%s' is checked out at '%s'", row->branch,
			  user);
		return err_hint(err, "Start a new branch from it with --base, or use --clone.");
	}
	str_set(&row->base_commit, tip.hex);
	return 0;
}

int start_claim_names(struct store *store, const struct start_request *request,
		      const struct refs *host_refs, struct session_row *row, struct error *err)
{
	AUTO(claim) claim = { .host_refs = host_refs };

	claim.host = git_on_host(row->host_git_dir);
	if (db_sessions_find(&store->db, &(struct session_filter){ .repo_id = row->repo_id },
			     &claim.sessions, err) < 0)
		return -1;
	row->name = request->name ? str_dup(request->name) : make_up_name(&claim, request);
	if (start_check_name_free(store, row->repo_id, row->name, err) < 0)
		return err_hint(err, "Choose another name, or return to it: sessions run %s",
				row->name);
	if (row->mode == MODE_DIRECT)
		return 0;
	if ((request->branch ? claim_named_branch(&claim, request, row, err)
			     : claim_usual_branch(store, &claim, request->config->branch_prefix,
						  row, err)) < 0)
		return -1;
	return check_no_clash(&claim, row->branch, err);
}
