#include "worktree/private/link.h"

#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/operation.h"
#include "worktree/git/refs_direct.h"
#include "worktree/private/remote.h"
#include "worktree/private/sparse.h"

enum { SMALL_FILE_LIMIT = 16 * 1024 };

/* What the lock of a session's worktree says. The caller frees both. */
static char *link_lock_reason(const struct workspace *space)
{
	return str_format("in use by sessions, see %s", space->dir);
}

/* Where a worktree's git directory lies while it is made or deleted. link_remove clears it. */
static char *link_scratch_path(const struct workspace *space)
{
	return str_format("%s/sessions-trash-%s", space->common_dir, path_basename(space->dir));
}

/* Without its last line feed; NULL if it cannot be read. */
static char *read_small(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);
	auto_buf text = { 0 };

	if (fs_read(AT_FDCWD, path, SMALL_FILE_LIMIT, &text, NULL) < 0)
		return NULL;
	if (str_ends(text.data, "\n"))
		buf_truncate(&text, text.len - 1);
	return buf_steal(&text);
}

/* Resolve what exists of `path`, since a tree that is aside or deleted still has its name. */
static char *resolve(const char *path)
{
	char *real = realpath(path, NULL);

	if (real)
		return real;
	auto_free char *parent = path_dirname(path);
	if (strlen(parent) >= strlen(path))
		return str_dup(path);
	auto_free char *resolved = resolve(parent);
	return path_join(resolved, path_basename(path));
}

static char *follow(const char *dir, const char *name, const char *prefix)
{
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);
	auto_buf text = { 0 };

	if (fd < 0 || fs_read_beneath(fd, name, SMALL_FILE_LIMIT, &text, NULL) < 0)
		return NULL;
	while (text.len && strchr("\r\n", text.data[text.len - 1]))
		buf_truncate(&text, text.len - 1);
	const char *target = str_after(buf_str(&text), prefix);
	if (!target || !*target)
		return NULL;
	auto_free char *path = *target == '/' ? str_dup(target) : path_join(dir, target);
	return resolve(path);
}

char *link_git_dir_of(const char *tree)
{
	return follow(tree, ".git", "gitdir: ");
}

char *link_tree_of(const char *git_dir)
{
	auto_free char *dot_git = follow(git_dir, "gitdir", "");

	return dot_git ? path_dirname(dot_git) : NULL;
}

char *link_common_dir_of(const char *git_dir)
{
	return follow(git_dir, "commondir", "");
}

char *link_pointer_to(const char *git_dir)
{
	return str_format("gitdir: %s\n", git_dir);
}

/* As git spells it: up to the folder that the two share, and down from there. */
static char *relative_link(const struct workspace *space)
{
	auto_free char *shared = str_dup(space->tree);
	auto_buf path = { 0 };

	for (; !str_eq(shared, "/") && !path_within(space->link, shared);
	     str_take(&shared, path_dirname(shared)))
		buf_add_str(&path, "../");
	buf_add_str(&path, space->link + strlen(shared) + !str_eq(shared, "/"));
	return buf_steal(&path);
}

bool link_is_named_by(const struct workspace *space, const char *dot_git)
{
	auto_free char *absolute = link_pointer_to(space->link);

	if (str_eq(dot_git, absolute) || !space->linked || !space->link)
		return str_eq(dot_git, absolute);
	auto_free char *path = relative_link(space);
	auto_free char *relative = link_pointer_to(path);
	return str_eq(dot_git, relative);
}

bool link_tree_is_pointed(const struct workspace *space)
{
	auto_free char *expected = link_pointer_to(space->link);
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, NULL);
	auto_buf content = { 0 };

	return tree >= 0 && fs_read_beneath(tree, ".git", SMALL_FILE_LIMIT, &content, NULL) == 0 &&
	       str_eq(content.data, expected);
}

int link_point_tree(const struct workspace *space, struct error *err)
{
	auto_free char *content = link_pointer_to(space->link);
	auto_free char *path = path_join(space->tree, ".git");

	return fs_replace(AT_FDCWD, path, content, strlen(content), 0666, err);
}

int link_point_back(const struct workspace *space, struct error *err)
{
	auto_free char *content = str_format("%s/.git\n", space->tree);
	auto_free char *path = path_join(space->link, "gitdir");

	return fs_replace(AT_FDCWD, path, content, strlen(content), 0666, err);
}

int link_lock(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->link, "locked");
	auto_free char *reason = link_lock_reason(space);

	if (fs_exists(AT_FDCWD, path))
		return 0;
	return fs_replace(AT_FDCWD, path, reason, strlen(reason), 0666, err);
}

static int add_worktree(struct workspace *space, const struct oid *commit, const char *like,
			struct error *err)
{
	auto_free char *reason = link_lock_reason(space);
	AUTO(git) host = git_on_host(space->common_dir);

	strv_set_env(&host.env, "GIT_DIR", str_or(like, space->common_dir));
	/* Git attaches HEAD only if it is given the branch's short name. */
	const char *start = commit ? commit->hex : str_after(space->branch, "refs/heads/");
	/* Locked, so that no `git worktree prune` takes it while the tree is aside. */
	if (git_run(&host, err,
		    .args = ARGV("-c", "worktree.useRelativePaths=false", "worktree", "add",
				 "--quiet", "--no-checkout", commit ? "--detach" : "--no-detach",
				 "--lock", "--reason", reason, "--", space->tree, start)) < 0)
		return -1;
	auto_free char *content = read_small(space->tree, ".git");
	const char *target = content ? str_after(content, "gitdir: ") : NULL;
	if (!target || *target != '/')
		return err_set(err, "git made no worktree at '%s'", space->tree);
	str_set(&space->link, target);
	return like ? 0 : erase_below(target, ARGV("config.worktree", SPARSE_PATTERNS), err);
}

static int add_clone(struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->tree, ".git");

	str_set(&space->link, space->confined ? WORKSPACE_CLONE_LINK : space->private_git_dir);
	auto_free char *content = link_pointer_to(space->link);
	if (fs_mkdirs(AT_FDCWD, space->tree, 0777, err) < 0 ||
	    fs_create(AT_FDCWD, path, content, strlen(content), 0666, err) < 0)
		return -1;
	return remote_add(space, err);
}

int link_create(struct workspace *space, const struct oid *commit, const char *like,
		struct error *err)
{
	return space->linked ? add_worktree(space, commit, like, err) : add_clone(space, err);
}

int link_flush_refs(const struct workspace *space, struct error *err)
{
	auto_free char *branches = path_dirname(space->branch);
	auto_strv folders = { 0 };

	strv_add(&folders, branches);
	if (flush_files(workspace_host_side_refs(space), &folders, err) < 0)
		return -1;
	return fs_sync_dir(AT_FDCWD, space->link, err);
}

int link_flush(const struct workspace *space, struct error *err)
{
	if (!space->linked)
		return 0;
	if (flush_path(space->link, err) < 0 || flush_parent(space->link, err) < 0)
		return -1;
	return link_flush_refs(space, err);
}

/* Git writes the lock first and the path later, so a half-made worktree has only the lock. */
static bool is_ours(const struct workspace *space, const char *git_dir)
{
	auto_free char *reason = link_lock_reason(space);
	auto_free char *tree = resolve(space->tree);
	auto_free char *locked = read_small(git_dir, "locked");
	auto_free char *owner = link_tree_of(git_dir);

	return owner ? str_eq(owner, tree) : str_eq(locked, reason);
}

static char *find_worktree(const struct workspace *space, const char *worktrees)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, worktrees, NULL);
	auto_strv names = { 0 };

	if (space->link && path_within(space->link, worktrees) && is_ours(space, space->link))
		return str_dup(space->link);
	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *git_dir = path_join(worktrees, *name);

		if (is_ours(space, git_dir))
			return STEAL(git_dir);
	}
	return NULL;
}

static int remove_worktree(const struct workspace *space, struct error *err)
{
	auto_free char *worktrees = path_join(space->common_dir, "worktrees");
	auto_free char *trash = link_scratch_path(space);
	auto_free char *git_dir = find_worktree(space, worktrees);

	if (!fs_is_dir(AT_FDCWD, space->common_dir))
		return err_set(err, "the repository '%s' has moved or is gone", space->common_dir);
	if (erase(AT_FDCWD, trash, err) < 0)
		return -1;
	/* Out of git's sight in one step, since half of a worktree can break its gc. */
	if (git_dir && (fs_rename(AT_FDCWD, git_dir, AT_FDCWD, trash, err) < 0 ||
			flush_parent(git_dir, err) < 0 || erase(AT_FDCWD, trash, err) < 0))
		return -1;
	rmdir(worktrees);
	return 0;
}

int link_remove(const struct workspace *space, struct error *err)
{
	return space->linked ? remove_worktree(space, err) : remote_remove(space, true, err);
}

char *link_foreign_lock(const struct workspace *space)
{
	auto_free char *ours = link_lock_reason(space);
	auto_free char *reason = space->linked ? read_small(space->link, "locked") : NULL;

	return reason && !str_eq(reason, ours) ? str_dup(str_or(reason, "no reason given")) : NULL;
}

/* Git's own list leaves out the tree whose HEAD a rebase or a bisect has taken off the branch. */
static char *find_holder(const char *common_dir, const char *branch)
{
	auto_free char *worktrees = path_join(common_dir, "worktrees");
	auto_close int dir = fs_open_dir(AT_FDCWD, worktrees, NULL);
	auto_strv names = { 0 };

	if (operation_holds_branch(common_dir, branch))
		return str_ends(common_dir, "/.git") ? path_dirname(common_dir)
						     : str_dup(common_dir);
	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *git_dir = path_join(worktrees, *name);

		if (!operation_holds_branch(git_dir, branch))
			continue;
		char *tree = link_tree_of(git_dir);
		return tree ? tree : STEAL(git_dir);
	}
	return NULL;
}

static int find_checkout(const struct git *host, struct checkouts *known, const char *branch,
			 char **path, struct error *err)
{
	/* Git is slow to list many worktrees, and a cleanup asks once for each session. */
	if (checkouts_branch_is_free(known, host->common_dir, branch)) {
		str_take(path, NULL);
		return 0;
	}
	str_take(path, find_holder(host->common_dir, branch));
	if (!*path &&
	    git_line(host, ARGV("for-each-ref", "--format=%(worktreepath)", branch), path, err) < 0)
		return -1;
	if (*path && !**path)
		str_take(path, NULL);
	return 0;
}

int link_checked_out_at(const struct git *host, const char *branch, char **path, struct error *err)
{
	return find_checkout(host, NULL, branch, path, err);
}

int link_delete_branch_among(const struct workspace *space, const struct oid *expected,
			     struct checkouts *known, struct error *err)
{
	auto_free char *section = str_format("branch.%s", space->branch + strlen("refs/heads/"));
	auto_free char *user = NULL;
	AUTO(git) host = git_on_host(space->common_dir);
	struct oid now;

	if (refs_direct_branch(&host, space->branch, &now, err) < 0)
		return -1;
	if (!oid_is_set(&now) || !oid_eq(&now, expected))
		return 0;
	if (find_checkout(&host, known, space->branch, &user, err) < 0)
		return -1;
	if (user)
		return 0;
	if (refs_swap(&host, space->branch, &now, &(struct oid){ 0 }, "sessions: remove", err) < 0)
		return -1;
	/* As `git branch -d` does. There is usually no such section, which git calls a failure. */
	if (!gitconfig_may_name(space->common_dir, section + strlen("branch.")) ||
	    gitconfig_edit(&host, ARGV("--remove-section", section), NULL) < 0)
		return 0;
	return remote_flush_config(&host, err);
}

int link_delete_branch(const struct workspace *space, const struct oid *expected, struct error *err)
{
	return link_delete_branch_among(space, expected, NULL, err);
}

bool register_is_enough(const struct git_settings *settings)
{
	VEC_EACH(setting, settings)
		if (str_in(setting->key, ARGV("core.sparsecheckout", "core.sharedrepository")) ||
		    (str_starts(setting->key, "extensions.") &&
		     !str_in(setting->key,
			     ARGV("extensions.objectformat", "extensions.partialclone"))))
			return false;
	return true;
}

static int put(const char *dir, const char *name, char *owned_text, struct error *err)
{
	auto_free char *path = path_join(dir, name);
	auto_free char *text = owned_text;

	return fs_create(AT_FDCWD, path, text, strlen(text), 0666, err);
}

/* Under the tree's name, with a number if that is taken. */
static int move_into_sight(struct workspace *space, const char *draft, struct error *err)
{
	auto_free char *worktrees = path_join(space->common_dir, "worktrees");
	auto_free char *usual = path_join(worktrees, path_basename(space->tree));
	auto_free char *link = str_dup(usual);

	for (unsigned number = 1; fs_exists(AT_FDCWD, link); number++)
		str_take(&link, str_format("%s%u", usual, number));
	if (fs_mkdirs(AT_FDCWD, worktrees, 0777, err) < 0 ||
	    fs_rename(AT_FDCWD, draft, AT_FDCWD, link, err) < 0)
		return -1;
	str_set(&space->link, link);
	return 0;
}

int register_worktree(struct workspace *space, struct error *err)
{
	auto_free char *draft = link_scratch_path(space);

	/* Whole before git can see it, since half of a worktree can break its gc. */
	if (fs_mkdirs(AT_FDCWD, draft, 0777, err) < 0 ||
	    put(draft, "locked", link_lock_reason(space), err) < 0 ||
	    put(draft, "gitdir", str_format("%s/.git\n", space->tree), err) < 0 ||
	    put(draft, "commondir", str_dup("../..\n"), err) < 0 ||
	    put(draft, "HEAD", str_format("ref: %s\n", space->branch), err) < 0 ||
	    flush_path(draft, err) < 0 || fs_mkdirs(AT_FDCWD, space->tree, 0777, err) < 0 ||
	    move_into_sight(space, draft, err) < 0)
		return -1;
	return put(space->tree, ".git", link_pointer_to(space->link), err);
}
