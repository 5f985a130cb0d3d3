#include "worktree/private/direct.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/walk.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/session_config.h"
#include "worktree/private/link.h"
#include "worktree/private/pool.h"

#define SHOWN_CONFIG "gitconfig"
#define SHOWN_IGNORES "gitignore"

enum { IGNORES_LIMIT = 1024 * 1024, CONFIG_LIMIT = 1024 * 1024 };

/* Show both, the config in place of the repository's. */
static void direct_config_grant(const struct workspace *space, struct sandbox_policy *policy)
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
	AUTO(git) host = git_on_host_side(space->common_dir, space->link);

	if (git_settings_read(&host, &settings, err) < 0 ||
	    copy_global_ignores(&host, ignores, err) < 0)
		return -1;
	session_config_local(&settings, &(struct session_config_choice){ .has_crypt_key = true },
			     &config);
	VEC_EACH(setting, &settings)
		if (describes_form(setting->key))
			gitconfig_format(&config, setting->key, setting->value);
	gitconfig_format(&config, "core.excludesfile", ignores);
	return fs_replace(AT_FDCWD, path, config.data, config.len, 0600, err);
}

struct gitconfig_pin *direct_config_pin(const struct workspace *space, struct strv *notes)
{
	auto_free char *path = path_join(space->common_dir, "config");
	auto_buf text = { 0 };

	if (fs_read(AT_FDCWD, path, CONFIG_LIMIT, &text, NULL) == 0 &&
	    (secret_in_text(buf_str(&text)) || strcasestr(buf_str(&text), "extraheader")))
		strv_format(
			notes,
			"'%s' seems to hold a secret. The session can read it once your own git "
			"changes that file, as 'git push -u' does. Move it to a credential helper.",
			path);
	return gitconfig_pin(space->common_dir);
}

/* Where the .git in `folder` leads, or NULL. */
static char *git_dir_of(const char *folder)
{
	auto_free char *dot_git = path_join(folder, ".git");
	struct stat st;

	if (lstat(dot_git, &st) < 0)
		return NULL;
	if (S_ISDIR(st.st_mode))
		return STEAL(dot_git);
	auto_free char *named = S_ISREG(st.st_mode) ? link_git_dir_of(folder) : NULL;
	return named ? realpath(named, NULL) : NULL;
}

static bool is_link_free(const char *path)
{
	auto_free char *real = realpath(path, NULL);

	return str_eq(real, path);
}

int direct_check(const struct workspace *space, struct error *err)
{
	if (!is_link_free(space->tree))
		return err_set(err, "the checkout '%s' has moved or is gone", space->tree);
	auto_free char *git_dir = git_dir_of(space->tree);
	if (!str_eq(git_dir, space->link))
		return err_set(err, "the .git in '%s' is not a folder or file that leads to '%s'",
			       space->tree, space->link);
	return 0;
}

struct search {
	struct walker walker;
	const char *root; /* of this walk */
	const char *tree;
	struct strv *guarded;
};

static void guard_if_in_tree(const struct search *search, const char *path)
{
	auto_free char *real = path ? realpath(path, NULL) : NULL;

	/* A .git file may be the agent's, so what it names is never made visible by this. */
	if (real && path_within(real, search->tree) && !str_eq(real, search->tree))
		strv_add(search->guarded, real);
}

static void guard_repository(const struct search *search, const char *dot_git, mode_t mode)
{
	auto_free char *folder = path_dirname(dot_git);

	/* Nothing can be mounted on a link, so its folder keeps it in place. */
	strv_add(search->guarded, S_ISLNK(mode) ? folder : dot_git);
	auto_free char *git_dir = S_ISLNK(mode) ? realpath(dot_git, NULL) : git_dir_of(folder);
	auto_free char *common_dir = git_dir ? link_common_dir_of(git_dir) : NULL;
	guard_if_in_tree(search, git_dir);
	guard_if_in_tree(search, common_dir);
}

static void search_folder(const char *root, const char *tree, struct strv *guarded);

static enum walk_step visit(struct walker *self, const struct walk_entry *entry,
			    UNUSED struct error *err)
{
	const struct search *search = CONTAINER_OF(self, struct search, walker);
	bool is_git = str_eq(entry->name, ".git");

	if (!is_git && !S_ISDIR(entry->stat.stx_mode))
		return WALK_ON;
	auto_free char *path = path_join(search->root, entry->path);
	if (is_git)
		guard_repository(search, path, entry->stat.stx_mode);
	else if (entry->is_mount || faccessat(entry->dir_fd, entry->name, R_OK | X_OK, 0) < 0)
		search_folder(path, search->tree, search->guarded);
	else
		return WALK_ON;
	return WALK_SKIP;
}

/* A folder that cannot be read now may hold a repository, and the agent could open it up later. */
static void search_folder(const char *root, const char *tree, struct strv *guarded)
{
	struct search search = { { .visit = visit }, root, tree, guarded };
	auto_close int dir = fs_open_dir(AT_FDCWD, root, NULL);

	if (dir < 0 || access(root, R_OK | X_OK) < 0 || walk(dir, &search.walker, NULL) < 0)
		strv_add(guarded, root);
}

static bool is_below_another(const char *path, const struct strv *paths)
{
	VEC_EACH(other, paths)
		if (path_within(path, *other) && !str_eq(path, *other))
			return true;
	return false;
}

/* A mount point cannot be renamed, but a folder above one can, unless it is one too. */
static void pin_folders_above(const char *path, const char *tree, struct strv *pinned)
{
	auto_free char *folder = path_dirname(path);

	while (path_within(folder, tree) && !str_eq(folder, tree)) {
		strv_add(pinned, folder);
		str_take(&folder, path_dirname(folder));
	}
}

static void add_if_file(const char *folder, const char *name, struct strv *paths)
{
	auto_free char *path = path_join(folder, name);

	if (is_link_free(path))
		strv_add(paths, path);
}

void direct_grant(const struct workspace *space, enum sandbox_access tree_access,
		  struct sandbox_policy *policy)
{
	auto_strv guarded = { 0 };
	auto_strv pinned = { 0 };

	pool_sources(space->common_dir, &guarded);
	strv_add_all(&guarded, ARGV(space->common_dir, space->link));
	if (tree_access == SANDBOX_WRITE) {
		search_folder(space->tree, space->tree, &guarded);
		/* They decide what this sandbox and later ones may see. */
		add_if_file(space->tree, ".sessions.json", &guarded);
		add_if_file(space->tree, ".worktreeinclude", &guarded);
	}
	strv_sort(&guarded);
	if (!strv_search(&guarded, space->tree))
		sandbox_policy_grant(policy, space->tree, space->tree, tree_access);
	else
		strv_add(&policy->notes,
			 "The checkout is read-only, since it could not be searched "
			 "for the repositories in it.");
	VEC_EACH(path, &guarded) {
		if (is_below_another(*path, &guarded))
			continue;
		sandbox_policy_grant(policy, *path, *path, SANDBOX_READ);
		pin_folders_above(*path, space->tree, &pinned);
	}
	strv_sort(&pinned);
	VEC_EACH(folder, &pinned)
		sandbox_policy_grant(policy, *folder, *folder, tree_access);
	direct_config_grant(space, policy);
}
