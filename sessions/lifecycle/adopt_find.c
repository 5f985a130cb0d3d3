#include "sessions/lifecycle/adopt_find.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/link.h"

char *adopt_find_top(const char *path)
{
	auto_free char *dir = str_dup(path);

	for (; !str_eq(dir, "/"); str_take(&dir, path_dirname(dir))) {
		auto_free char *dot_git = path_join(dir, ".git");

		if (fs_exists(AT_FDCWD, dot_git))
			return STEAL(dir);
	}
	return NULL;
}

static int broken(struct error *err)
{
	error_set(err, ERROR_FAILURE,
		  "its .git file and its repository do not point to each other");
	return err_hint(
		err,
		"If either has moved, run `git worktree repair` with this path in the repository.");
}

int adopt_locate(const char *tree, struct session_row *row, struct error *err)
{
	row->tree = str_dup(tree);
	row->link = link_git_dir_of(tree);
	if (row->link && !fs_is_dir(AT_FDCWD, row->link))
		return broken(err);
	row->host_git_dir = row->link ? link_common_dir_of(row->link) : NULL;
	if (!row->host_git_dir)
		return err_set(err, "it is a repository's main checkout, which is never removed; "
				    "only linked worktrees can be adopted");
	auto_free char *worktrees = path_join(row->host_git_dir, "worktrees");
	auto_free char *parent = path_dirname(row->link);
	auto_free char *served = link_tree_of(row->link);
	if (!str_eq(parent, worktrees) || !str_eq(served, tree))
		return broken(err);
	if (path_within(row->host_git_dir, tree))
		return err_set(err, "its repository lies inside it");
	row->repo_path = str_eq(path_basename(row->host_git_dir), ".git")
				 ? path_dirname(row->host_git_dir)
				 : str_dup(row->host_git_dir);
	return 0;
}

int adopt_list_trees(const char *common_dir, struct strv *trees, struct error *err)
{
	auto_free char *worktrees = path_join(common_dir, "worktrees");
	auto_strv names = { 0 };

	if (!fs_exists(AT_FDCWD, worktrees))
		return 0;
	auto_close int dir = fs_open_dir(AT_FDCWD, worktrees, err);
	if (dir < 0 || fs_list(dir, &names, err) < 0)
		return -1;
	VEC_EACH(name, &names) {
		auto_free char *git_dir = path_join(worktrees, *name);
		char *tree = link_tree_of(git_dir);

		if (tree)
			strv_add_owned(trees, tree);
	}
	strv_sort(trees);
	return 0;
}
