#include "worktree/installation.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/host.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
/* Last on PATH, since what is found may be a version manager's shim, which cannot work here. */
#define EXTRA_BIN "/run/sessions/view-bin"

/* The file behind the first such program on PATH. NULL if there is none, or views have it anyway.
 */
static char *find_elsewhere(const char *path, const char *program)
{
	auto_strv folders = { 0 };

	strv_split(&folders, path, ':');
	VEC_EACH(folder, &folders) {
		auto_free char *file = path_join(*folder, program);

		if (*file != '/' || access(file, X_OK) < 0 || fs_is_dir(AT_FDCWD, file))
			continue;
		auto_free char *real = realpath(file, NULL);
		return real && !host_is_system_path(real) ? STEAL(real) : NULL;
	}
	return NULL;
}

/* Only what runs it: the folders around may hold anything, and a filter could copy that. */
static bool grant_git(struct sandbox_policy *policy, const char *git, const char *bin)
{
	auto_free char *prefix = path_dirname(bin);
	auto_free char *helpers = path_join(prefix, "libexec/git-core");
	auto_free char *libraries = path_join(prefix, "lib");
	auto_free char *conda = path_join(prefix, "conda-meta");

	/* Homebrew's has its loader and libraries in other packages' folders. */
	if (!fs_is_dir(AT_FDCWD, helpers) || strstr(prefix, "/Cellar/"))
		return false;
	sandbox_policy_grant(policy, git, git, SANDBOX_READ);
	sandbox_policy_grant(policy, helpers, helpers, SANDBOX_READ);
	if (fs_is_dir(AT_FDCWD, conda) && fs_is_dir(AT_FDCWD, libraries))
		sandbox_policy_grant(policy, libraries, libraries, SANDBOX_READ);
	return true;
}

char *installation_grant(struct sandbox_policy *policy)
{
	const char *path = str_or(getenv("PATH"), SYSTEM_PATH);
	auto_free char *git = find_elsewhere(path, "git");
	auto_free char *lfs = find_elsewhere(path, "git-lfs");
	auto_free char *bin = git ? path_dirname(git) : NULL;

	if (lfs)
		sandbox_policy_grant(policy, lfs, EXTRA_BIN "/git-lfs", SANDBOX_READ);
	if (git && grant_git(policy, git, bin))
		return str_format("%s:%s:" SYSTEM_PATH ":" EXTRA_BIN, bin, path);
	return str_format("%s:" SYSTEM_PATH ":" EXTRA_BIN, path);
}
