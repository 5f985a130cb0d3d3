#include "worktree/inspect/edits.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "worktree/inspect/stat_compare.h"

enum {
	/* Git compares every path with every file, so a long list is slower than none. */
	MAX_PATHS = 64
};

/* The only paths at which git could find a change. False if it has to look at all of them. */
static bool narrow_down(const struct repo *repo, const struct git *git, struct strv *pathspecs)
{
	auto_close int top = fs_open_dir(AT_FDCWD, repo->path, NULL);
	auto_close int git_dir = fs_open_dir(AT_FDCWD, repo->git_dir, NULL);
	AUTO(stat_compare) compared = { 0 };
	AUTO(index) index = { 0 };
	struct oid tree;

	if (top < 0 || git_dir < 0 || !str_eq(repo->git_dir, repo->common_dir) ||
	    git_resolve(git, "HEAD^{tree}", &tree, NULL) < 0 || !oid_is_set(&tree) ||
	    index_read(&index, git_dir, strlen(tree.hex) / 2, NULL) < 0 ||
	    !stat_compare_index_makes(&index, &tree) ||
	    stat_compare_take(top, &index, &(struct index){ 0 }, &compared, NULL) < 0 ||
	    compared.suspects.len + compared.strangers.len > MAX_PATHS)
		return false;
	VEC_EACH(path, &compared.suspects)
		strv_format(pathspecs, ":(top,literal)%s", *path);
	VEC_EACH(path, &compared.strangers)
		strv_format(pathspecs, ":(top,literal)%s", *path);
	return true;
}

static void look(struct async_task *task)
{
	struct edits *edits = CONTAINER_OF(task, struct edits, task);
	auto_strv pathspecs = { 0 };
	auto_strv args = { 0 };
	auto_buf out = { 0 };
	AUTO(git) git = { 0 };

	git_in_working_folder(&git);
	if (narrow_down(edits->repo, &git, &pathspecs) && !pathspecs.len)
		return;
	strv_add_all(&args,
		     ARGV("status", "--porcelain", "--no-renames", "--ignore-submodules", "--"));
	strv_add_all(&args, strv_argv(&pathspecs));
	edits->found = git_run(&git, NULL, .args = strv_argv(&args), .out = &out) == 0 && out.len;
}

void edits_look(struct edits *edits, const struct repo *repo)
{
	*edits = (struct edits){ .task.run = look, .repo = repo };
	async_task_start(&edits->task);
}

bool edits_found(struct edits *edits)
{
	async_task_join(&edits->task);
	return edits->found;
}

void edits_free(struct edits *edits)
{
	async_task_join(&edits->task);
}
