#include "worktree/checkpoint/rewind.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/checkpoint/file_edits.h"

struct rewinding {
	struct capture *capture;
	const struct captured_repo *repo;
	const struct tree_state *target;
	struct edit_source source;
	struct file_edits all;
	struct rewind_report *report;
};

static int apply(const struct rewinding *rewinding, const struct file_edits *edits,
		 struct error *err)
{
	const char *prefix = rewinding->repo->prefix;
	auto_strv blocked = { 0 };

	if (file_edits_apply(rewinding->repo->top, edits, &rewinding->source, &blocked, err) < 0)
		return -1;
	strv_sort(&blocked);
	VEC_EACH(edit, edits) {
		const char *path = file_edit_path(edit);

		strv_format(strv_search(&blocked, path) ? &rewinding->report->blocked
							: &rewinding->report->changed,
			    "%s%s", prefix, path);
	}
	return 0;
}

static bool is_ignore_file(const struct file_edit *edit)
{
	return str_eq(path_basename(file_edit_path(edit)), ".gitignore");
}

/* The ignore files go back first: what they ignored then was not in the checkpoint, and must stay.
 */
static int rewind_files(struct rewinding *rewinding, struct error *err)
{
	AUTO(file_edits) first = { 0 };
	AUTO(file_edits) rest = { 0 };
	auto_strv unignored = { 0 };

	VEC_EACH(edit, &rewinding->all)
		if (is_ignore_file(edit))
			*VEC_PUSH(&first) = *edit;
	if (apply(rewinding, &first, err) < 0 ||
	    (first.len &&
	     capture_list_unignored(rewinding->capture, rewinding->repo, &unignored, err) < 0))
		return -1;
	strv_sort(&unignored);
	VEC_EACH(edit, &rewinding->all) {
		auto_free char *path =
			str_format("%s%s", rewinding->repo->prefix, file_edit_path(edit));
		bool stays =
			!edit->to && ((first.len && !strv_search(&unignored, edit->from->path)) ||
				      path_within_any(path, &rewinding->target->left_out));

		if (!is_ignore_file(edit) && !stays)
			*VEC_PUSH(&rest) = *edit;
	}
	return apply(rewinding, &rest, err);
}

static int rewind_index(const struct git *git, const struct repo_state *target, struct error *err)
{
	auto_buf conflicts = { 0 };
	auto_buf intended = { 0 };

	VEC_EACH(line, &target->unusual) {
		const char *path = str_after(*line, STATE_INTENDED);

		buf_add_record(path ? &intended : &conflicts, path ? path : *line);
	}
	if (git_run(git, err, .args = ARGV("read-tree", "--reset", "-i", target->index.hex)) < 0 ||
	    (conflicts.len && git_run(git, err, .args = ARGV("update-index", "-z", "--index-info"),
				      .input = &conflicts) < 0))
		return -1;
	if (intended.len)
		git_run(git, NULL,
			.args = ARGV("--literal-pathspecs", "add", "-f", "-N",
				     "--pathspec-from-file=-", "--pathspec-file-nul"),
			.input = &intended);
	return 0;
}

static int rewind_head(const struct git *git, const struct git_head *now,
		       const struct git_head *then, const char *reason, struct error *err)
{
	if (!then->ref)
		return git_run(git, err,
			       .args = ARGV("update-ref", "--no-deref", "-m", reason, "HEAD",
					    then->oid.hex));
	if (!ref_name_valid(then->ref))
		return err_set(err, "'%s' is not the name of a branch", then->ref);
	if (oid_is_set(&then->oid) &&
	    git_run(git, err, .args = ARGV("update-ref", "-m", reason, then->ref, then->oid.hex)) <
		    0)
		return -1;
	return str_eq(now->ref, then->ref) ? 0 : head_attach(git, then->ref, reason, err);
}

/* Files that a sparse checkout leaves out must not look deleted. */
static int mark_sparse(const struct git *git, const struct captured_repo *repo,
		       const struct vault *source, const struct repo_state *target,
		       struct error *err)
{
	AUTO(entries) index = { 0 };
	auto_buf absent = { 0 };

	if (vault_read_tree(source, &target->index, &index, err) < 0)
		return -1;
	VEC_EACH(entry, &index)
		if (!fs_exists(repo->top, entry->path) &&
		    (strv_search(&repo->sparse, entry->path) ||
		     !entries_find(&repo->index, entry->path)))
			buf_add_record(&absent, entry->path);
	return git_run(git, err, .args = ARGV("update-index", "--skip-worktree", "-z", "--stdin"),
		       .input = &absent);
}

int rewind_git(struct capture *capture, size_t place, const struct vault *source,
	       const struct repo_state *target, const char *reason, struct error *err)
{
	const struct captured_repo *repo = &capture->repos.items[place];
	const struct repo_state *now = &capture->state.items[place];
	bool same_head = oid_eq(&now->head.oid, &target->head.oid) &&
			 str_eq(now->head.ref, target->head.ref);
	struct repo_state needed = { .index = target->index,
				     .head = target->head,
				     .unusual = target->unusual };
	AUTO(oids) wants = { 0 };
	AUTO(oids) had = { 0 };
	AUTO(git) git = { 0 };

	if (same_head && oid_eq(&now->index, &target->index) && !now->unusual.len &&
	    !target->unusual.len && !now->operation)
		return 0;
	tree_state_roots(&(struct tree_state){ .items = &needed, .len = 1 }, &wants);
	oids_parse(&had, capture_space(capture, repo)->base_commit);
	if (capture_agent_git(capture, repo, &git, err) < 0 ||
	    vault_copy_objects(source, &source->git, &git, &wants, &had, err) < 0)
		return -1;
	for (const char *const *verb = ARGV("rebase", "am", "merge", "cherry-pick");
	     now->operation && !target->operation && *verb; verb++)
		git_run(&git, NULL, .args = ARGV(*verb, "--quit"));
	if (rewind_index(&git, target, err) < 0 ||
	    (repo->sparse.len && mark_sparse(&git, repo, source, target, err) < 0))
		return -1;
	return same_head ? 0 : rewind_head(&git, &now->head, &target->head, reason, err);
}

int rewind_to(struct capture *capture, const struct vault *source, const struct tree_state *target,
	      struct rewind_report *report, struct error *err)
{
	VEC_EACH(then, target) {
		const struct repo_state *now = tree_state_find(&capture->state, then->path);
		AUTO(entries) files = { 0 };

		if (!now) {
			strv_format(&report->notes,
				    "The submodule at '%s' has been moved or removed, and is not "
				    "put back.",
				    then->path);
			continue;
		}
		size_t place = (size_t)(now - capture->state.items);
		const struct captured_repo *repo = &capture->repos.items[place];
		struct rewinding rewinding = {
			capture, repo,  target, { source, capture_space(capture, repo), -1 },
			{ 0 },   report
		};
		if (vault_read_tree(source, &then->files, &files, err) < 0)
			return -1;
		file_edits_between(&repo->files, &files, &rewinding.all);
		int outcome = rewind_files(&rewinding, err);
		file_edits_free(&rewinding.all);
		if (outcome < 0 || rewind_git(capture, place, source, then,
					      "sessions: back to a checkpoint", err) < 0)
			return -1;
		if (then->operation && !now->operation)
			strv_format(&report->notes,
				    "At that time %s was in progress. Its files are back, but git "
				    "cannot go on with it.",
				    then->operation);
	}
	return 0;
}

void rewind_report_free(struct rewind_report *report)
{
	strv_free(&report->changed);
	strv_free(&report->blocked);
	strv_free(&report->notes);
}
