#include "worktree/unsaved.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/operation.h"

static char *describe_changes(const struct strv *changed)
{
	if (changed->len == 1)
		return str_format("'%s' is not committed", changed->items[0]);
	return str_format("'%s' and %zu more are not committed", changed->items[0],
			  changed->len - 1);
}

/* Our own git overrides these, but the agent's has been working on something else. */
static int check_not_redirected(const struct view *view, struct error *err)
{
	auto_free char *common = path_join(view->place.git_dir, "commondir");
	auto_free char *tree = NULL;

	if (fs_exists(AT_FDCWD, common))
		return err_set(err, "the private git directory has been pointed at another");
	if (git_line(&view->git, ARGV("config", "--get", "core.worktree"), &tree, err) < 0)
		return -1;
	if (tree && !str_eq(tree, view->space->tree))
		return err_set(err, "core.worktree points git at '%s'", tree);
	return 0;
}

static int check_host_side(const struct workspace *space, char **found, struct error *err)
{
	const char *operation = operation_in_progress(space->link);
	auto_free char *tree = NULL;
	auto_buf staged = { 0 };
	AUTO(git) host = { 0 };

	if (operation) {
		*found = str_format("%s is in progress on the host", operation);
		return 0;
	}
	git_on_host_side(&host, space->common_dir, space->link);
	if (git_line(&host, ARGV("config", "--get", "core.worktree"), &tree, err) < 0 ||
	    git_run(&host, err,
		    .args = ARGV("diff-index", "--cached", "--name-only", "-z",
				 "--ignore-submodules=none", "HEAD", "--"),
		    .out = &staged, .strict = true) < 0)
		return -1;
	auto_free char *own_config = path_join(space->link, "config.worktree");
	if (tree && !str_eq(tree, space->tree) && fs_exists(AT_FDCWD, own_config))
		return err_set(err, "core.worktree points the host's git at '%s'", tree);
	if (staged.len)
		*found = str_format("'%s' is staged on the host", staged.data);
	return 0;
}

static int find_in_repository(const struct view *view, const char *path, char **found,
			      struct error *err)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, view->place.tree, err);
	auto_close int top = tree < 0 ? -1 : fs_open_beneath(tree, path, O_DIRECTORY, err);
	AUTO(tree_status) status = { 0 };
	auto_buf unpushed = { 0 };
	AUTO(git) git = { 0 };

	view_nested(view, path, &git);
	if (top < 0 || tree_status_read(&git, view->scratch_index, top, &status, err) < 0 ||
	    git_run(&git, err, .args = ARGV("rev-list", "-n1", "--all", "--not", "--remotes"),
		    .out = &unpushed, .strict = true) < 0)
		return -1;
	if (status.changed.len)
		*found = describe_changes(&status.changed);
	else if (unpushed.len)
		*found = str_dup("it has commits or stashes that none of its remotes has");
	return 0;
}

/* One that git cannot read from inside, such as another repository's worktree, may hold anything.
 */
static char *check_repository(const struct view *view, const char *path)
{
	auto_error failure = { 0 };
	auto_free char *found = NULL;

	if (find_in_repository(view, path, &found, &failure) < 0)
		return str_format("the repository at '%s' cannot be shown to be saved: %s", path,
				  failure.message);
	return found ? str_format("in the repository at '%s', %s", path, found) : NULL;
}

int unsaved_find(const struct view *view, const struct survey *survey, char **found,
		 struct error *err)
{
	const char *operation = operation_in_progress(view->place.git_dir);

	if (check_not_redirected(view, err) < 0)
		return -1;
	if (operation)
		*found = str_format("%s is in progress", operation);
	else if (survey->status.changed.len)
		*found = describe_changes(&survey->status.changed);
	else if (survey->stray)
		*found = str_format("'%s' is not committed", survey->stray);
	else if (view->space->linked && check_host_side(view->space, found, err) < 0)
		return -1;
	VEC_EACH(path, &survey->repositories)
		if (!*found)
			*found = check_repository(view, *path);
	return 0;
}
