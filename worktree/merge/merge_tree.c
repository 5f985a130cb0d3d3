#include "worktree/merge/merge_tree.h"

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkout/checkout.h"
#include "worktree/checkout/spare.h"
#include "worktree/git/sign.h"
#include "worktree/private/filter_tools.h"
#include "worktree/sync/transfer.h"

/* The host signs afterwards. */
#define PLAIN                                                                                      \
	"-c", "commit.gpgSign=false", "-c", "rebase.autoSquash=false", "-c",                       \
		"rebase.updateRefs=false", "-c", "rerere.enabled=false", "-c",                     \
		"merge.verifySignatures=false", "-c", "core.fsync=none"

void merge_tree_locate(struct merge_tree *tree, const struct workspace *session, const char *name,
		       const struct oid *base)
{
	auto_free char *dir = path_join(session->dir, name);

	spare_locate(&tree->space, session, dir);
	str_set(&tree->space.base_commit, base->hex);
}

static int set_committer(struct merge_tree *tree, struct error *err)
{
	AUTO(git) host = git_on_host(tree->space.common_dir);
	auto_free char *committer = NULL;

	if (sign_committer(&host, &committer, err) < 0)
		return -1;
	char *rest = committer;
	const char *name = str_trim(str_next(&rest, '<'));
	const char *email = str_or(str_next(&rest, '>'), "");
	strv_set_env(&tree->confined.git.env, "GIT_COMMITTER_NAME", name);
	strv_set_env(&tree->confined.git.env, "GIT_COMMITTER_EMAIL", email);
	strv_set_env(&tree->confined.git.env, "GIT_AUTHOR_NAME", name);
	strv_set_env(&tree->confined.git.env, "GIT_AUTHOR_EMAIL", email);
	strv_set_env(&tree->confined.git.env, "GIT_EDITOR", ":");
	return 0;
}

int merge_tree_make(struct merge_tree *tree, const struct workspace *session, bool has_crypt_key,
		    struct error *err)
{
	const struct workspace *space = &tree->space;

	if (spare_seed(space, has_crypt_key, err) < 0 ||
	    filter_tools_copy(session, space, err) < 0 ||
	    checkout_new(space, &(int64_t){ 0 }, err) < 0 ||
	    confined_git_open(&tree->confined, space, NULL, SANDBOX_WRITE, err) < 0)
		return -1;
	return set_committer(tree, err);
}

void merge_tree_free(struct merge_tree *tree)
{
	confined_git_free(&tree->confined);
	if (tree->space.dir && !tree->stays)
		erase(AT_FDCWD, tree->space.dir, NULL);
	workspace_free(&tree->space);
	strv_free(&tree->conflicts);
	*tree = (struct merge_tree){ 0 };
}

static int attempt(struct merge_tree *tree, const char *const *args, struct error *err)
{
	const struct git *git = &tree->confined.git;
	auto_error failure = { 0 };
	auto_buf paths = { 0 };

	if (git_run(git, &failure, .args = args, .timeout_ms = PROC_DEFAULT_TIMEOUT_MS) == 0)
		return 0;
	if (git_run(git, NULL, .args = ARGV("diff-files", "--name-only", "--diff-filter=U", "-z"),
		    .out = &paths) < 0 ||
	    !paths.len)
		return err_set(err, "%s", failure.message);
	strv_add_records(&tree->conflicts, &paths);
	strv_sort(&tree->conflicts);
	return 0;
}

static int squash(struct merge_tree *tree, const struct oid *tip, struct error *err)
{
	const struct git *git = &tree->confined.git;
	auto_free char *range = str_format("HEAD..%s", tip->hex);
	auto_buf message = { 0 };
	bool is_same = false;

	if (attempt(tree, ARGV(PLAIN, "merge", "-q", "--squash", "--ff", tip->hex), err) < 0 ||
	    tree->conflicts.len)
		return tree->conflicts.len ? 0 : -1;
	if (git_run(git, err, .args = ARGV("diff-index", "--quiet", "--cached", "HEAD"),
		    .yes = &is_same) < 0 ||
	    git_run(git, err,
		    .args = ARGV("log", "--reverse", "--no-merges", "--no-show-signature",
				 "--format=%B", range),
		    .out = &message) < 0)
		return -1;
	return is_same ? 0
		       : git_run(git, err,
				 .args = ARGV(PLAIN, "commit", "-q", "--allow-empty-message",
					      "--cleanup=whitespace", "-F", "-"),
				 .input = &message);
}

static int combine(struct merge_tree *tree, enum merge_way way, const struct oid *tip,
		   const char *base_name, struct error *err)
{
	const struct git *git = &tree->confined.git;
	const char *base = tree->space.base_commit;
	auto_free char *message = str_format("Merge %s", base_name);
	auto_free char *range = str_format("%s..%s", base, tip->hex);
	auto_free char *a_merge = NULL;
	bool is_on_top = false;
	struct oid onto;

	oid_parse(&onto, base);
	if (way == MERGE_BY_SQUASH)
		return squash(tree, tip, err);
	if (git_contains(git, tip, &onto, &is_on_top, err) < 0 ||
	    git_run(git, err, .args = ARGV(PLAIN, "checkout", "-q", "-f", "--detach", tip->hex)) <
		    0)
		return -1;
	if (is_on_top)
		return 0;
	/* A rebase drops merges, and with them whatever was changed or resolved in one. */
	if (git_line(git, ARGV("rev-list", "--merges", "-n1", range), &a_merge, err) < 0)
		return -1;
	return attempt(
		tree,
		way == MERGE_BY_MERGE || str_or(a_merge, NULL)
			? ARGV(PLAIN, "merge", "-q", "--ff", "--no-edit", "-m", message, base)
			: ARGV(PLAIN, "rebase", "-q", "--merge", base),
		err);
}

int merge_tree_combine(struct merge_tree *tree, enum merge_way way, const struct oid *tip,
		       const char *base_name, struct oid *result, struct error *err)
{
	AUTO(oids) on_host = { 0 };
	AUTO(oids) wants = { 0 };

	*result = (struct oid){ 0 };
	if (combine(tree, way, tip, base_name, err) < 0 || tree->conflicts.len)
		return tree->conflicts.len ? 0 : -1;
	if (git_resolve(&tree->confined.git, "HEAD", result, err) < 0)
		return -1;
	oids_add(&wants, result);
	oids_add(&on_host, tip);
	oids_parse(&on_host, tree->space.base_commit);
	return transfer_objects(&tree->confined, &wants, &on_host, &on_host, err);
}

int merge_tree_pick(struct merge_tree *tree, const struct oids *commits, struct error *err)
{
	/* The LFS objects of uncommitted files are nowhere, and only the base's files are needed.
	 */
	strv_set_env(&tree->confined.git.env, "GIT_LFS_SKIP_SMUDGE", "1");
	VEC_EACH(commit, commits)
		if (!tree->conflicts.len &&
		    attempt(tree,
			    ARGV(PLAIN, "-c", "merge.directoryRenames=false", "cherry-pick",
				 "--allow-empty", "--keep-redundant-commits", commit->hex),
			    err) < 0)
			return -1;
	return 0;
}
