#include "worktree/private/direct_config.h"

#include <fnmatch.h>

#include "base/fs.h"
#include "base/path.h"
#include "worktree/git/gitconfig.h"

#define SHOWN_CONFIG "gitconfig"
#define SHOWN_IGNORES "gitignore"

enum {
	IGNORES_LIMIT = 1024 * 1024
};

void direct_config_grant(const struct workspace *space, struct sandbox_policy *policy)
{
	auto_free char *config = path_join(space->dir, SHOWN_CONFIG);
	auto_free char *ignores = path_join(space->dir, SHOWN_IGNORES);
	auto_free char *real = path_join(space->common_dir, "config");

	sandbox_policy_grant(policy, config, real, SANDBOX_READ);
	sandbox_policy_grant(policy, ignores, ignores, SANDBOX_READ);
}

/* A private git directory has a form of our choosing. This one has whatever form it has. */
static bool describes_form(const char *key)
{
	static const char *const patterns[] = {
		"extensions.*",     "core.repositoryformatversion",
		"core.worktree",    "core.filemode",
		"core.symlinks",    "core.ignorecase",
		"submodule.active", "submodule.*.active",
		"index.sparse",
	};

	for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
		if (fnmatch(patterns[i], key, 0) == 0)
			return true;
	return false;
}

static int copy_global_ignores(const struct git *host, const char *copy, struct error *err)
{
	auto_free char *source = NULL;
	auto_buf text = { 0 };

	if (git_line(host, ARGV("config", "--path", "core.excludesFile"), &source, err) < 0)
		return -1;
	if (!source)
		source = path_xdg("XDG_CONFIG_HOME", ".config", "git/ignore");
	if (source && fs_exists(AT_FDCWD, source) &&
	    fs_read(AT_FDCWD, source, IGNORES_LIMIT, &text, err) < 0)
		return -1;
	return fs_replace(AT_FDCWD, copy, buf_str(&text), text.len, 0600, err);
}

int direct_config_write(const struct workspace *space, struct error *err)
{
	auto_free char *path = path_join(space->dir, SHOWN_CONFIG);
	auto_free char *ignores = path_join(space->dir, SHOWN_IGNORES);
	AUTO(git_settings) settings = { 0 };
	auto_buf config = { 0 };
	AUTO(git) host = { 0 };

	git_on_host_side(&host, space->common_dir, space->link);
	if (git_settings_read(&host, &settings, err) < 0 ||
	    copy_global_ignores(&host, ignores, err) < 0)
		return -1;
	gitconfig_for_session(&settings, &config);
	VEC_EACH(setting, &settings)
		if (describes_form(setting->key))
			gitconfig_format(&config, setting->key, setting->value);
	gitconfig_format(&config, "core.excludesfile", ignores);
	return fs_replace(AT_FDCWD, path, config.data, config.len, 0600, err);
}
