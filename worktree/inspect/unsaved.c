#include "worktree/inspect/unsaved.h"

#include <limits.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/sync/sync_base.h"

static char *describe_changes(const struct strv *changed)
{
	if (changed->len == 1)
		return str_format("'%s' is not committed", changed->items[0]);
	return str_format("'%s' and %zu more are not committed", changed->items[0],
			  changed->len - 1);
}

/* Our own git overrides these, but the agent's has been working on something else. */
static int read_redirection(const struct confined_git *confined, char **tree, struct error *err)
{
	if (fs_has(confined->place.private_git_dir, "commondir"))
		return err_set(err, "the private git directory has been pointed at another");
	if (!gitconfig_may_name(confined->place.private_git_dir, "worktree"))
		return 0;
	return git_line(&confined->git, ARGV("config", "--get", "core.worktree"), tree, err);
}

static int check_not_redirected(const struct confined_git *confined, struct error *err)
{
	auto_free char *tree = NULL;

	if (read_redirection(confined, &tree, err) < 0)
		return -1;
	if (tree && !str_eq(tree, confined->space->tree))
		return err_set(err, "core.worktree points git at '%s'", tree);
	return 0;
}

/* No verdict about the session's tip would cover such a commit. */
static int check_host_head(const struct workspace *space, const struct oid *head, char **found,
			   struct error *err)
{
	AUTO(sync_base) agreed = { 0 };

	if (sync_base_load(space, &agreed, err) < 0)
		return -1;
	if (!oid_eq(head, &agreed.host.oid) && !oid_eq(head, &agreed.pending))
		*found = str_dup("the host has committed in the tree, and the session has not "
				 "taken that in");
	return 0;
}

static bool surely_has_nothing_staged(const char *git_dir, const struct oid *head,
				      const struct tree_scan *scan)
{
	AUTO(index) index = { 0 };

	if (!oid_is_set(head) || !oid_eq(head, &scan->head))
		return false;
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	return dir >= 0 && index_read(&index, dir, strlen(head->hex) / 2, NULL) == 0 &&
	       stat_compare_index_makes(&index, &scan->head_tree);
}

static int check_host_side(const struct workspace *space, const struct tree_scan *scan,
			   char **found, struct error *err)
{
	const char *operation = operation_in_progress(space->link);
	AUTO(git_head) head = { 0 };
	auto_free char *tree = NULL;
	auto_buf staged = { 0 };
	AUTO(git) host = { 0 };

	if (operation) {
		*found = str_format("%s is in progress on the host", operation);
		return 0;
	}
	host = git_on_host_side(workspace_host_side_refs(space), space->link);
	if (fs_has(space->link, "config.worktree") &&
	    git_line(&host, ARGV("config", "--get", "core.worktree"), &tree, err) < 0)
		return -1;
	if (tree && !str_eq(tree, space->tree))
		return err_set(err, "core.worktree points the host's git at '%s'", tree);
	if (refs_direct_head(&host, space->link, &head, err) < 0)
		return -1;
	if (!surely_has_nothing_staged(space->link, &head.oid, scan) &&
	    git_run(&host, err,
		    .args = ARGV("diff-index", "--cached", "--name-only", "-z",
				 "--ignore-submodules=none", "HEAD", "--"),
		    .out = &staged, .strict = true) < 0)
		return -1;
	if (staged.len)
		*found = str_format("'%s' is staged on the host", staged.data);
	return *found ? 0 : check_host_head(space, &head.oid, found, err);
}

/*
 * A remote proves that a commit is safe only if it outlives the session. One at a local path must
 * exist, and be the session's own repository or lie outside the session.
 */
static bool remote_lasts(const struct workspace *space, const char *url)
{
	const char *path = str_or(str_after(url, "file://"), url);
	auto_free char *dot_git = path_join(space->tree, ".git");
	auto_free char *dot = str_format("%s/.", space->tree);

	if (*path != '/')
		return path[strcspn(path, ":/")] == ':';
	if (str_in(path, ARGV(space->tree, dot, dot_git, workspace_git_inside(space))))
		return true;
	return !path_within(path, space->tree) && !path_within(path, space->dir) &&
	       fs_exists(AT_FDCWD, path);
}

static int exclude_remotes(const struct workspace *space, const struct git *git, struct strv *args,
			   struct error *err)
{
	AUTO(git_settings) settings = { 0 };

	if (git_settings_read(git, &settings, err) < 0)
		return -1;
	VEC_EACH(setting, &settings) {
		const char *name = str_after(setting->key, "remote.");

		if (name && str_ends(name, ".url") &&
		    remote_lasts(space, str_or(setting->value, "")))
			strv_format(args, "--remotes=%.*s", (int)(strlen(name) - strlen(".url")),
				    name);
	}
	return 0;
}

/* The commits of the agent's own extra worktrees are the session's, and are saved with them. */
static int find_unpushed(const struct confined_git *confined, const struct submodules *own,
			 const struct git *git, char **found, struct error *err)
{
	auto_free char *common = NULL;
	auto_buf unpushed = { 0 };
	auto_strv args = { 0 };

	if (git_line(git, ARGV("rev-parse", "--path-format=absolute", "--git-common-dir"), &common,
		     err) < 0)
		return -1;
	const struct submodule *submodule = submodules_holding(own, str_or(common, ""));
	if (str_eq(common, submodule ? submodule->sides->link
				     : strv_get_env(&confined->git.env, "GIT_DIR")))
		return 0;
	strv_add_all(&args, ARGV("rev-list", "-n1", "--all", "--not"));
	if (exclude_remotes(confined->space, git, &args, err) < 0 ||
	    git_run(git, err, .args = strv_argv(&args), .out = &unpushed, .strict = true) < 0)
		return -1;
	if (unpushed.len)
		*found = str_dup("there are commits or stashes that none of its remotes has");
	return 0;
}

/* Git names the directory as it is inside the confined git. */
static int find_operation(const struct confined_git *confined, const struct submodules *own,
			  const struct git *git, char **found, struct error *err)
{
	auto_free char *git_dir = NULL;

	if (git_line(git, ARGV("rev-parse", "--absolute-git-dir"), &git_dir, err) < 0)
		return -1;
	const struct submodule *submodule = submodules_holding(own, str_or(git_dir, ""));
	const char *private_dir =
		submodule ? submodule->sides->private_git_dir : confined->place.private_git_dir;
	const char *in_private = str_after(str_or(git_dir, ""),
					   submodule ? submodule->sides->link
						     : strv_get_env(&confined->git.env, "GIT_DIR"));
	const char *in_tree = str_after(str_or(git_dir, ""), confined->git.cwd);
	if (!in_private && !in_tree)
		return err_set(err, "its git directory is outside the session");
	auto_free char *path = str_format("%s%s", in_private ? private_dir : confined->place.tree,
					  in_private ? in_private : in_tree);
	const char *operation = operation_in_progress(path);
	if (operation)
		*found = str_format("%s is in progress", operation);
	return 0;
}

static int find_in_repository(const struct confined_git *confined, const struct submodules *own,
			      const char *path, char **found, struct error *err)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, confined->place.tree, err);
	auto_close int top = tree < 0 ? -1 : fs_open_beneath(tree, path, O_DIRECTORY, err);
	AUTO(tree_status) status = { 0 };
	AUTO(git) git = { 0 };

	if (top < 0)
		return -1;
	confined_git_nested(confined, path, &git);
	if (!fs_exists(top, ".git"))
		strv_set_env(&git.env, "GIT_DIR", git.cwd);
	else if (tree_status_read(&git, confined->scratch_index, top, &status, err) < 0)
		return -1;
	if (status.changed.len)
		*found = describe_changes(&status.changed);
	else if (find_operation(confined, own, &git, found, err) < 0)
		return -1;
	return *found ? 0 : find_unpushed(confined, own, &git, found, err);
}

bool unsaved_is_absent(const struct confined_git *confined, const struct git *git, int top)
{
	AUTO(tree_status) status = { 0 };
	auto_free char *found = NULL;

	if (fs_exists(top, ".git") &&
	    tree_status_read(git, confined->scratch_index, top, &status, NULL) < 0)
		return false;
	return !status.changed.len &&
	       find_unpushed(confined, &(struct submodules){ 0 }, git, &found, NULL) == 0 && !found;
}

static char *find_worktree_outside(const struct workspace *space, const char *private_dir)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, private_dir, NULL);
	auto_close int dir = fs_open_beneath(git_dir, "worktrees", O_DIRECTORY, NULL);
	auto_strv names = { 0 };

	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *record = path_join(*name, "gitdir");
		auto_buf text = { 0 };

		if (fs_read_beneath(dir, record, PATH_MAX, &text, NULL) < 0)
			continue;
		const char *inside = str_trim(text.data);
		bool in_tmp = space->confined && path_within(inside, "/tmp") &&
			      !path_within(inside, space->dir);
		auto_free char *path =
			in_tmp ? path_join(space->tmp, inside + strlen("/tmp")) : str_dup(inside);
		auto_free char *home = path_home() ? realpath(path_home(), NULL) : NULL;
		bool in_home = home && path_within(inside, home) &&
			       fs_has(space->home, inside + strlen(home) + 1);
		if (!path_within(inside, space->tree) && (in_home || fs_exists(AT_FDCWD, path)))
			return path_dirname(inside);
	}
	return NULL;
}

static char *worktree_outside(const struct confined_git *confined, const struct tree_scan *scan)
{
	char *found = find_worktree_outside(confined->space, confined->place.private_git_dir);

	VEC_EACH(submodule, &scan->submodules)
		SIDE_EACH(side, submodule)
			if (!found)
				found = find_worktree_outside(confined->space,
							      side->private_git_dir);
	return found;
}

static int check_part_not_redirected(const struct confined_git *confined,
				     const struct tree_scan_part *part, struct error *err)
{
	auto_free char *tree = NULL;
	AUTO(confined_git) inner = { 0 };

	confined_git_submodule(confined, part->submodule->sides, part->path, &inner);
	if (read_redirection(&inner, &tree, err) < 0)
		return -1;
	if (tree && !submodule_is_work_tree(part->submodule, part->path, tree))
		return err_set(err, "core.worktree points git at '%s'", tree);
	return 0;
}

/* Its files are part of the scan, which leaves its git directories. */
static int check_submodule(const struct confined_git *confined, const struct tree_scan *scan,
			   const struct submodule *submodule, char **found, struct error *err)
{
	const struct tree_scan_part *part = tree_scan_part_of(scan, submodule);
	const struct workspace *space = submodule->sides;
	const char *operation = operation_in_progress(space->private_git_dir);
	auto_free char *work = operation ? str_format("%s is in progress", operation) : NULL;

	if ((part && check_part_not_redirected(confined, part, err) < 0) ||
	    (!work && space->linked && submodule_side_exists(&submodule->sides[1]) &&
	     check_host_side(space, &(struct tree_scan){ 0 }, &work, err) < 0))
		return err_wrap(err, "in the submodule '%s'", submodule->path);
	if (work)
		*found = str_format("in the submodule '%s', %s", submodule->path, work);
	return 0;
}

/* A repository that git cannot read from inside may hold anything, so it counts as unsaved. */
static char *check_repository(const struct confined_git *confined, const struct submodules *own,
			      const char *path)
{
	auto_error failure = { 0 };
	auto_free char *found = NULL;

	if (find_in_repository(confined, own, path, &found, &failure) < 0)
		return str_format("the repository at '%s' cannot be shown to be saved: %s", path,
				  failure.message);
	return found ? str_format("in the repository at '%s', %s", path, found) : NULL;
}

int unsaved_find(const struct confined_git *confined, const struct tree_scan *scan, char **found,
		 struct error *err)
{
	const char *operation = operation_in_progress(confined->place.private_git_dir);
	auto_free char *outside = worktree_outside(confined, scan);

	if (check_not_redirected(confined, err) < 0)
		return -1;
	if (operation)
		*found = str_format("%s is in progress", operation);
	else if (scan->status.changed.len)
		*found = describe_changes(&scan->status.changed);
	else if (scan->stray)
		*found = str_format("'%s' is not committed", scan->stray);
	else if (outside)
		*found = str_format("the agent has another worktree at '%s'", outside);
	else if (confined->space->linked && check_host_side(confined->space, scan, found, err) < 0)
		return -1;
	VEC_EACH(submodule, &scan->submodules)
		if (!*found && check_submodule(confined, scan, submodule, found, err) < 0)
			return -1;
	VEC_EACH(path, &scan->repositories)
		if (!*found)
			*found = check_repository(confined, &scan->submodules, *path);
	return confined->stalled ? confined_git_explain_stall(confined, err) : 0;
}
