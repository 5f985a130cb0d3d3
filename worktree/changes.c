#include "worktree/changes.h"

#include "base/str.h"

#define PLAIN_DIFF                                                                                 \
	"--no-ext-diff", "--no-textconv", "--no-color", "--ignore-submodules=dirty",               \
		"--src-prefix=a/", "--dst-prefix=b/"

/* The base branch may have moved on, and the agent may have rebased onto it. */
static int find_merge_base(const struct view *view, const char *base, struct oid *merge_base,
			   struct error *err)
{
	auto_free char *line = NULL;
	struct oid now = { 0 };
	struct oid head;

	oid_parse(merge_base, view->space->base_commit);
	if (!str_starts(base, "HEAD") &&
	    !str_eq(base, str_after(view->space->branch, "refs/heads/")))
		git_resolve(&view->git, base, &now, NULL);
	if (git_resolve(&view->git, "HEAD", &head, err) < 0)
		return -1;
	if (!oid_is_set(&head))
		return 0;
	if (git_line(&view->git,
		     ARGV("merge-base", "HEAD", merge_base->hex, oid_is_set(&now) ? now.hex : NULL),
		     &line, err) < 0)
		return -1;
	if (line)
		oid_parse(merge_base, line);
	return 0;
}

static void count_commits(const struct view *view, struct changes *changes)
{
	auto_free char *range = str_format("%s..HEAD", changes->merge_base.hex);
	auto_free char *line = NULL;

	/* On a branch that has no commit yet, there is no HEAD to count from. */
	if (git_line(&view->git, ARGV("rev-list", "--count", range, "--"), &line, NULL) == 0 &&
	    line)
		str_to_int(line, &changes->commits);
}

int changes_list(const struct view *view, const char *base, struct changes *changes,
		 struct error *err)
{
	auto_buf tracked = { 0 };
	auto_buf untracked = { 0 };
	size_t offset = 0;

	if (find_merge_base(view, base, &changes->merge_base, err) < 0 ||
	    git_run(&view->git, err,
		    .args = ARGV("-c", "diff.autoRefreshIndex=true", "diff", PLAIN_DIFF,
				 "--name-status", "--no-renames", "-z", changes->merge_base.hex,
				 "--"),
		    .out = &tracked) < 0 ||
	    git_run(&view->git, err,
		    .args = ARGV("ls-files", "--others", "--exclude-standard", "-z"),
		    .out = &untracked) < 0)
		return -1;
	count_commits(view, changes);
	for (const char *letter; (letter = buf_next_record(&tracked, &offset));) {
		struct change *change = VEC_PUSH(changes);

		change->path = str_dup(str_or(buf_next_record(&tracked, &offset), "?"));
		change->kind = *letter == 'A' ? CHANGE_ADDED
					      : (*letter == 'D' ? CHANGE_DELETED : CHANGE_MODIFIED);
	}
	offset = 0;
	for (const char *path; (path = buf_next_record(&untracked, &offset));) {
		*VEC_PUSH(changes) = (struct change){ str_dup(path), CHANGE_ADDED };
		/* With a final slash it is another repository, of which there is no patch. */
		if (!str_ends(path, "/"))
			strv_add(&changes->untracked, path);
	}
	return 0;
}

/* In an index with no cached times, git reads each file and ignores the object that is named. */
static int patch_untracked(const struct view *view, const struct strv *paths, struct buf *patch,
			   struct error *err)
{
	const char *const *env = ARGV(view->scratch_index);
	auto_free char *empty_tree = NULL;
	auto_buf entries = { 0 };

	if (git_line(&view->git, ARGV("hash-object", "-t", "tree", "--stdin"), &empty_tree, err) <
	    0)
		return -1;
	VEC_EACH(path, paths) {
		buf_format(&entries, "100644 %s\t", empty_tree);
		buf_add_record(&entries, *path);
	}
	if (git_run(&view->git, err, .args = ARGV("read-tree", "--empty"), .env = env) < 0 ||
	    git_run(&view->git, err, .args = ARGV("update-index", "-z", "--index-info"), .env = env,
		    .input = &entries) < 0)
		return -1;
	return git_run(&view->git, err,
		       .args = ARGV("diff-index", PLAIN_DIFF, "--binary", empty_tree, "--"),
		       .env = env, .out = patch);
}

int changes_patch(const struct view *view, const struct changes *changes, struct buf *patch,
		  struct error *err)
{
	auto_buf more = { 0 };

	if (git_run(&view->git, err,
		    .args = ARGV("diff", PLAIN_DIFF, "--binary", changes->merge_base.hex, "--"),
		    .out = patch) < 0 ||
	    (changes->untracked.len && patch_untracked(view, &changes->untracked, &more, err) < 0))
		return -1;
	buf_add(patch, more.data, more.len);
	return 0;
}

const char *change_kind_name(enum change_kind kind)
{
	static const char *const names[] = {
		[CHANGE_ADDED] = "added",
		[CHANGE_MODIFIED] = "modified",
		[CHANGE_DELETED] = "deleted",
	};

	return names[kind];
}

void changes_free(struct changes *changes)
{
	VEC_EACH(change, changes)
		free(change->path);
	free(changes->items);
	strv_free(&changes->untracked);
	*changes = (struct changes){ 0 };
}
