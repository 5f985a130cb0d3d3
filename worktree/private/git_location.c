#include "worktree/private/git_location.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/host.h"

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"
/* Last on PATH, since what is found may be a version manager's shim, which cannot work here. */
#define EXTRA_BIN "/run/sessions/view-bin"

/* The file behind that program, or NULL if there is none or every sandbox shows it anyway. */
static char *find_elsewhere(const char *path, const char *program)
{
	auto_free char *file = path_find_program(path, program);
	auto_free char *real = file ? realpath(file, NULL) : NULL;

	return real && !host_is_system_path(real) ? STEAL(real) : NULL;
}

/* Only what runs it: the folders around may hold anything, and a filter could copy that. */
static bool grant_git(struct sandbox_policy *policy, const char *git, const char *bin)
{
	auto_free char *prefix = path_dirname(bin);
	auto_free char *helpers = path_join(prefix, "libexec/git-core");
	auto_free char *libraries = path_join(prefix, "lib");
	auto_free char *conda = path_join(prefix, "conda-meta");

	if (!fs_is_dir(AT_FDCWD, helpers))
		return false;
	sandbox_policy_grant(policy, git, git, SANDBOX_READ);
	sandbox_policy_grant(policy, helpers, helpers, SANDBOX_READ);
	if (fs_is_dir(AT_FDCWD, conda) && fs_is_dir(AT_FDCWD, libraries))
		sandbox_policy_grant(policy, libraries, libraries, SANDBOX_READ);
	return true;
}

static void set_path(struct git *git, const char *first, const char *path)
{
	auto_free char *whole = str_format("%s%s%s:" SYSTEM_PATH ":" EXTRA_BIN, str_or(first, ""),
					   first ? ":" : "", path);

	strv_set_env(&git->env, "PATH", whole);
}

int git_location_start(struct sandbox *sandbox, struct sandbox_policy *policy, struct git *git,
		       struct error *err)
{
	const char *path = str_or(getenv("PATH"), SYSTEM_PATH);
	auto_free char *own = find_elsewhere(path, "git");
	auto_free char *lfs = find_elsewhere(path, "git-lfs");
	auto_free char *bin = own ? path_dirname(own) : NULL;
	bool granted = own && grant_git(policy, own, bin);

	if (lfs)
		sandbox_policy_grant(policy, lfs, EXTRA_BIN "/git-lfs", SANDBOX_READ);
	set_path(git, granted ? bin : NULL, path);
	if (sandbox_start(sandbox, policy, err) < 0)
		return -1;
	/* Its libraries may lie in yet other folders, as Homebrew's do. */
	if (granted && git_run(git, NULL, .args = ARGV("version")) < 0)
		set_path(git, SYSTEM_PATH, path);
	return 0;
}
