#include "sessions/cleanup/rebased.h"

#include "base/str.h"
#include "worktree/git/repo.h"
#include "worktree/git/squash_proof.h"

enum {
	MAX_LATER_COMMITS = 250, /* that others may have put on top of the copies */
};

/* Add what a rebase keeps of each commit that only `tip` reaches. A `limit` of -1 is none. */
static int describe_commits(const struct git *git, const struct oid *tip, const struct oid *other,
			    long limit, struct strv *commits)
{
	auto_free char *range = str_format("%s..%s", other->hex, tip->hex);
	auto_free char *count = str_format("--max-count=%ld", limit);
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, NULL,
		    .args = ARGV("log", "--format=%x00by %an <%ae> %at%n%B", "--numstat",
				 "--no-renames", "--no-textconv", "--no-ext-diff",
				 "--no-show-signature", "--ignore-submodules=none", count, range,
				 "--"),
		    .out = &out) < 0)
		return -1;
	for (char *record; (record = buf_next_record(&out, &offset));)
		if (*record)
			strv_add(commits, str_trim(record));
	return 0;
}

/* A copy stands for one commit only, so it is blanked once it has been taken. */
static bool take_copy(struct strv *copies, const char *commit)
{
	VEC_EACH(copy, copies) {
		if (str_eq(*copy, commit)) {
			**copy = '\0';
			return true;
		}
	}
	return false;
}

bool rebased_into(const struct repo *repo, const struct workspace *space,
		  const struct remote_head *head, const struct oid *tip)
{
	AUTO(quarantine) objects = { 0 };
	auto_strv ours = { 0 };
	auto_strv copies = { 0 };
	struct oid holder;

	if (quarantine_open(&objects, repo->common_dir, space->dir, NULL) < 0 ||
	    history_fetch_head(repo, head, &objects.git, NULL) < 0 ||
	    history_borrow(space, tip, &objects, NULL) < 0 ||
	    describe_commits(&objects.git, tip, &head->oid, -1, &ours) < 0 ||
	    describe_commits(&objects.git, &head->oid, tip, (long)ours.len + MAX_LATER_COMMITS,
			     &copies) < 0)
		return false;
	VEC_EACH(commit, &ours)
		if (!take_copy(&copies, *commit))
			return false;
	return squash_proof_find(&objects.git, objects.objects, tip, &head->oid, &holder, NULL) ==
		       0 &&
	       oid_is_set(&holder);
}
