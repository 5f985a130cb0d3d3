#include "sessions/lifecycle/adopt_base.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"

/* The full name of the branch that work is merged into, or NULL. */
static int find_default_branch(const char *common_dir, char **ref, struct oid *tip,
			       struct error *err)
{
	static const char *const candidates[] = {
		"refs/remotes/origin/HEAD",   "refs/remotes/origin/main",
		"refs/remotes/origin/master", "refs/heads/main",
		"refs/heads/master",          "HEAD",
	};
	AUTO(git) host = { 0 };

	git_on_host(&host, common_dir);
	for (size_t i = 0; i < ARRAY_LEN(candidates); i++) {
		if (git_resolve(&host, candidates[i], tip, err) < 0)
			return -1;
		if (oid_is_set(tip))
			return git_line(&host,
					ARGV("rev-parse", "--symbolic-full-name", candidates[i]),
					ref, err);
	}
	return 0;
}

/* Where the trunk's first parents meet `tip`: at `tip` itself, unless a merge commit brought it. */
static int find_fork(const struct git *host, const struct oid *trunk, const struct oid *tip,
		     struct oid *base, struct error *err)
{
	auto_free char *range = str_format("%s..%s", tip->hex, trunk->hex);
	auto_buf out = { 0 };

	if (git_run(host, err,
		    .args = ARGV("rev-list", "--first-parent", "--parents", "--reverse", range,
				 "--"),
		    .out = &out) < 0)
		return -1;
	const char *rest = buf_str(&out) + strcspn(buf_str(&out), " \n");
	if (*rest == ' ')
		oid_parse(base, rest + 1);
	return 0;
}

/* After a fast-forward, only the reflog still knows that `tip` was made here. */
static int find_start_in_reflog(const struct git *host, const struct oid *tip, struct oid *base,
				struct error *err)
{
	static const char *const makers[] = { " commit", " cherry-pick",   " revert",
					      " am:",    " rebase (pick)", " rebase (continue)" };
	auto_buf out = { 0 };
	bool made_here = false;

	if (git_run(host, err,
		    .args = ARGV("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs",
				 "HEAD", "--"),
		    .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		const char *message = str_after(line, base->hex);
		bool makes = false;

		for (size_t i = 0; message && i < ARRAY_LEN(makers); i++)
			makes = makes || str_starts(message, makers[i]);
		if (!makes)
			continue;
		/* Entries come newest first, so each step back finds the parent's further on. */
		auto_free char *parent = str_format("%s^", base->hex);
		if (git_resolve(host, parent, base, err) < 0)
			return -1;
		if (!oid_is_set(base))
			break;
		made_here = true;
	}
	if (!made_here || !oid_is_set(base))
		*base = *tip;
	return 0;
}

static bool is_default_branch(const struct git_head *head, const char *trunk)
{
	const char *remote = str_after(trunk, "refs/remotes/origin/");

	return head->ref && (str_eq(head->ref, trunk) ||
			     (remote && str_eq(str_after(head->ref, "refs/heads/"), remote)));
}

static int find_base_commit(const struct git *host, const struct oid *trunk, const struct oid *tip,
			    struct oid *base, struct error *err)
{
	if (git_find_ancestor(host, trunk, tip, base, err) < 0 ||
	    (oid_eq(base, tip) && find_fork(host, trunk, tip, base, err) < 0))
		return -1;
	return oid_eq(base, tip) ? find_start_in_reflog(host, tip, base, err) : 0;
}

/* Commits that a local trunk has, and has not pushed yet, are not the worktree's own either. */
static int prefer_local(const struct git *host, const char *ref, struct oid *trunk,
			struct error *err)
{
	const char *name = str_after(ref, "refs/remotes/origin/");
	auto_free char *local = path_join("refs/heads", str_or(name, ""));
	struct oid tip = { 0 };
	bool ahead = false;

	if ((name && git_resolve(host, local, &tip, err) < 0) ||
	    (oid_is_set(&tip) && git_contains(host, &tip, trunk, &ahead, err) < 0))
		return -1;
	if (ahead)
		*trunk = tip;
	return 0;
}

int adopt_find_base(const struct git *host, const struct git_head *head, struct session_row *row,
		    struct error *err)
{
	auto_free char *ref = NULL;
	struct oid base = head->oid;
	struct oid trunk = { 0 };

	if (find_default_branch(row->host_git_dir, &ref, &trunk, err) < 0)
		return -1;
	if (ref && !is_default_branch(head, ref) &&
	    (prefer_local(host, ref, &trunk, err) < 0 ||
	     find_base_commit(host, &trunk, &head->oid, &base, err) < 0))
		return -1;
	const char *name =
		ref ? str_or(str_after(ref, "refs/heads/"), str_after(ref, "refs/remotes/")) : NULL;
	row->base = str_dup(str_or(name, base.hex));
	row->base_commit = str_dup(base.hex);
	return 0;
}
