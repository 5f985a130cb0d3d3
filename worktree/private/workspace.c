#include "worktree/private/workspace.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/private/direct.h"
#include "worktree/private/link.h"
#include "worktree/private/submodule.h"

/* In the session's folder: what the tree's .git file holds inside. */
#define INSIDE_LINK "inside-git"
#define START_FOLDER "start-folder"

enum { LINK_FILE_LIMIT = 16 * 1024 };

void workspace_name(struct workspace *space, const char *dir, int64_t id, const char *name)
{
	space->dir = str_dup(dir);
	space->private_git_dir = path_join(dir, "git");
	space->home = path_join(dir, "home");
	space->tmp = path_join(dir, "tmp");
	space->archive = path_join(dir, "archive");
	space->durable = str_format("refs/sessions/%lld/", (long long)id);
	space->remote = str_format("sandbox-%s", name);
	space->mirror = str_format("refs/sandboxes/%s/", name);
}

void workspace_free(struct workspace *space)
{
	char *owned[] = { space->common_dir,  space->tree,   space->link,
			  space->pool,        space->dir,    space->private_git_dir,
			  space->home,        space->tmp,    space->archive,
			  space->base_commit, space->branch, space->durable,
			  space->remote,      space->mirror, space->checkout };

	for (size_t i = 0; i < ARRAY_LEN(owned); i++)
		free(owned[i]);
	*space = (struct workspace){ 0 };
}

struct workspace_place workspace_usual_place(const struct workspace *space)
{
	return (struct workspace_place){ .tree = space->tree,
					 .private_git_dir = space->private_git_dir };
}

const struct workspace *workspace_session(const struct workspace *space)
{
	return space->session ? space->session : space;
}

const char *workspace_host_side_refs(const struct workspace *space)
{
	return space->session ? space->link : space->common_dir;
}

int workspace_use_same_paths(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->dir, INSIDE_LINK);
	auto_free char *wanted = link_pointer_to(space->private_git_dir);
	auto_buf text = { 0 };

	if (fs_read(AT_FDCWD, path, LINK_FILE_LIMIT, &text, NULL) == 0 && str_eq(text.data, wanted))
		return 0;
	/* Its content is checked at each use, since the store may move. So it need not be flushed.
	 */
	auto_close int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (file < 0 || fs_write_fd(file, wanted, strlen(wanted)) < 0)
		return err_sys(err, "cannot write '%s'", path);
	return 0;
}

bool workspace_has_same_paths(const struct workspace *space)
{
	return !space->session && fs_has(space->dir, INSIDE_LINK);
}

const char *workspace_git_inside(const struct workspace *space)
{
	return workspace_has_same_paths(space) ? space->private_git_dir : space->link;
}

const char *workspace_agents_git_dir(const struct workspace *space)
{
	return space->direct || (space->linked && !space->confined) ? space->link
								    : space->private_git_dir;
}

char *workspace_start_folder(const struct workspace *space)
{
	auto_free char *path = path_join(space->dir, START_FOLDER);
	auto_buf folder = { 0 };

	if (fs_read(AT_FDCWD, path, LINK_FILE_LIMIT, &folder, NULL) == 0 && folder.len &&
	    fs_has_dir(space->tree, folder.data))
		return path_join(space->tree, folder.data);
	return str_dup(space->tree);
}

int workspace_set_start_folder(const struct workspace *space, const char *folder, struct error *err)
{
	auto_free char *path = path_join(space->dir, START_FOLDER);

	return fs_replace(AT_FDCWD, path, folder, strlen(folder), 0600, err);
}

int workspace_check_pool(const struct workspace *space, struct error *err)
{
	if (space->direct || !space->confined || fs_is_dir(AT_FDCWD, space->pool))
		return 0;
	return err_set(err, "the object pool '%s' is gone: run `sessions doctor`", space->pool);
}

int workspace_check(const struct workspace *space, const struct workspace_place *place,
		    struct error *err)
{
	auto_close int tree = open(place->tree, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	auto_buf content = { 0 };

	if (tree < 0 && errno == ENOENT)
		return err_set(err, "the tree '%s' is gone: run `sessions doctor`", place->tree);
	if (space->direct)
		return direct_check(space, err);
	if (tree < 0)
		return err_sys(err, "cannot open the tree '%s'", place->tree);
	if (!fs_is_dir(AT_FDCWD, space->common_dir))
		return err_set(err,
			       "the repository '%s' has moved or is gone: run `sessions doctor` "
			       "where it is now",
			       space->common_dir);
	if (fs_read_beneath(tree, ".git", LINK_FILE_LIMIT, &content, err) < 0)
		return err_wrap(err, "the tree's .git file is missing or replaced");
	if (!link_is_named_by(space, content.data))
		return err_set(err, "the tree's .git file no longer points to '%s'", space->link);
	if (workspace_has_same_paths(space) && (workspace_use_same_paths(space, err) < 0 ||
						submodules_link_host_sides(space, err) < 0))
		return -1;
	return workspace_check_pool(space, err);
}

static void grant_own_tree(const struct workspace *space, const struct workspace_place *place,
			   enum sandbox_access tree_access, struct sandbox_policy *policy)
{
	auto_free char *link_source = workspace_has_same_paths(space)
					      ? path_join(space->dir, INSIDE_LINK)
					      : path_join(place->tree, ".git");
	auto_free char *link_target = path_join(space->tree, ".git");

	sandbox_policy_grant(policy, place->tree, space->tree, tree_access);
	sandbox_policy_grant(policy, link_source, link_target, SANDBOX_READ);
	if (!space->session)
		submodules_grant(space, policy);
}

void workspace_grant(const struct workspace *space, const struct workspace_place *place,
		     enum sandbox_access tree_access, struct sandbox_policy *policy)
{
	auto_free char *attributes =
		path_join(workspace_session(space)->dir, WORKSPACE_GLOBAL_ATTRIBUTES);
	auto_free char *sessions = path_dirname(workspace_session(space)->dir);

	if (space->direct) {
		direct_grant(space, tree_access, policy);
	} else {
		if (place->tree)
			grant_own_tree(space, place, tree_access, policy);
		sandbox_policy_grant(policy, place->private_git_dir, workspace_git_inside(space),
				     SANDBOX_WRITE);
		sandbox_policy_grant(policy, space->pool, space->pool, SANDBOX_READ);
	}
	if (fs_exists(AT_FDCWD, attributes))
		sandbox_policy_grant(policy, attributes, WORKSPACE_ATTRIBUTES_INSIDE, SANDBOX_READ);
	for (const char *const *part = ARGV(space->home, space->tmp); place->with_home && *part;
	     part++)
		if (fs_is_dir(AT_FDCWD, *part))
			sandbox_policy_grant(policy, *part, *part, tree_access);
	if (space->session)
		strv_add(&policy->hidden, space->session->common_dir);
	strv_add_owned(&policy->hidden, path_dirname(sessions));
	strv_add(&policy->hidden, space->common_dir);
	if (path_home() && !str_eq(path_home(), "/")) {
		char *home = realpath(path_home(), NULL);

		if (home)
			strv_add_owned(&policy->hidden, home);
	}
}
