#include "worktree/private/hooks.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/session_config.h"

#define MANAGERS_FILES ".pre-commit-config.yaml lefthook*.* .lefthook*"

static const char *folder_in_tree(const struct workspace *space,
				  const struct git_settings *settings)
{
	return session_config_hooks_in_tree(
		settings, &(struct session_config_choice){ .checkout = space->checkout });
}

static int copy_folder(const char *source, int dir, const char *folder, struct error *err)
{
	auto_close int from = fs_open_dir(AT_FDCWD, source, NULL);
	auto_strv names = { 0 };

	if (fs_mkdirs(dir, folder, 0777, err) < 0 || (from >= 0 && fs_list(from, &names, err) < 0))
		return -1;
	VEC_EACH(name, &names) {
		auto_free char *to = path_join(folder, *name);
		struct stat st;

		/* Links are followed, since their targets are absent inside. */
		if (str_ends(*name, ".sample") || fstatat(from, *name, &st, 0) < 0)
			continue;
		if (S_ISDIR(st.st_mode)
			    ? copy_tree(from, *name, dir, to, err) < 0
			    : S_ISREG(st.st_mode) && fs_copy(from, *name, dir, to, err) < 0)
			return err_wrap(err, "cannot copy the hook '%s'", *name);
	}
	return 0;
}

static int set_hooks_path(int dir, const char *path, struct error *err)
{
	auto_close int config = openat(dir, "config", O_WRONLY | O_APPEND | O_CLOEXEC);
	auto_buf setting = { 0 };

	gitconfig_format(&setting, "core.hookspath", path);
	return config < 0 || fs_write_fd(config, setting.data, setting.len) < 0
		       ? err_sys(err, "cannot set core.hooksPath")
		       : 0;
}

/* The repository's own hooks stay where they are, since a shared hook often goes on to call them.
 */
int hooks_copy(const struct workspace *space, const struct git_settings *settings, bool none,
	       int dir, struct error *err)
{
	const char *setting = git_settings_get(settings, "core.hookspath");
	auto_free char *usual = path_join(space->common_dir, "hooks");

	if (none)
		return set_hooks_path(dir, "/dev/null", err);
	if (copy_folder(usual, dir, "hooks", err) < 0)
		return -1;
	if (!setting || folder_in_tree(space, settings))
		return 0;
	auto_free char *named = path_expand_home(setting);
	auto_free char *source = *named == '/' || !space->checkout
					 ? str_dup(named)
					 : path_join(space->checkout, named);
	if (str_eq(source, usual) || !space->confined)
		return str_eq(source, usual) ? 0 : set_hooks_path(dir, source, err);
	auto_free char *inside = str_format(
		WORKSPACE_GIT_LINK "%s/" HOOKS_FROM_ELSEWHERE,
		space->session ? str_or(str_after(space->link, space->session->dir), "") : "");
	return copy_folder(source, dir, HOOKS_FROM_ELSEWHERE, err) < 0
		       ? -1
		       : set_hooks_path(dir, inside, err);
}

static int copy_if_ignored(const struct workspace *space, int checkout, int tree, const char *path,
			   struct error *err)
{
	auto_free char *parent = path_dirname(path);
	auto_close int from = fs_open_beneath(checkout, parent, O_DIRECTORY, NULL);
	auto_close int to = fs_open_beneath(tree, parent, O_DIRECTORY, NULL);
	const char *name = path_basename(path);
	bool is_folder = fs_is_dir(from, name);
	auto_free char *probe = str_format("./%s%s", path, is_folder ? "/pre-commit" : "");
	AUTO(git) git = git_in_checkout(space->common_dir, space->checkout);
	bool ignored = false;

	if (from < 0 || to < 0 || !fs_exists(from, name) || fs_exists(to, name) ||
	    git_run(&git, NULL, .args = ARGV("check-ignore", "-q", "--", probe), .yes = &ignored) <
		    0 ||
	    !ignored)
		return 0;
	return is_folder ? copy_tree(from, name, to, name, err)
			 : fs_copy(from, name, to, name, err);
}

/* Such a hook may look for files beside its own. */
static int link_into_tree(const struct workspace *space, struct error *err)
{
	auto_free char *usual = path_join(space->common_dir, "hooks");
	auto_close int hooks = fs_open_dir(AT_FDCWD, usual, NULL);
	auto_strv names = { 0 };

	if (hooks >= 0)
		fs_list(hooks, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *path = str_ends(*name, ".sample") ? NULL : path_join(usual, *name);
		auto_free char *real = path ? realpath(path, NULL) : NULL;

		if (!real || !path_within(real, space->checkout) ||
		    path_within(real, space->common_dir))
			continue;
		const char *rest = real + strlen(space->checkout);
		auto_free char *copy = str_format("%s/hooks/%s", space->private_git_dir, *name);
		auto_free char *text =
			str_format("../..%s%s", space->tree + strlen(space->dir), rest);
		if (fs_has(space->tree, rest + 1) && unlink(copy) == 0 && symlink(text, copy) < 0)
			return err_sys(err, "cannot link the hook '%s'", *name);
	}
	return 0;
}

int hooks_complete(const struct workspace *space, const struct git_settings *settings,
		   struct error *err)
{
	const char *folder = folder_in_tree(space, settings);
	auto_close int checkout = fs_open_dir(AT_FDCWD, space->checkout, NULL);
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, err);
	auto_strv names = { 0 };

	if (tree < 0 || (folder && copy_if_ignored(space, checkout, tree, folder, err) < 0))
		return -1;
	if (checkout >= 0)
		fs_list(checkout, &names, NULL);
	VEC_EACH(name, &names)
		if (path_matches_any(*name, MANAGERS_FILES) &&
		    copy_if_ignored(space, checkout, tree, *name, err) < 0)
			return -1;
	return link_into_tree(space, err);
}
