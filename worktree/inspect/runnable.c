#include "worktree/inspect/runnable.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/gitconfig.h"

#define SEPARATORS " \t\r\n;|&()<>=\"'`,[]:!"

enum { SCRIPT_LIMIT = 256 * 1024, MAX_SCRIPTS = 200 };

static bool has_runnable_name(const char *path, const char *hooks_path)
{
	/* Each is matched against every part of the path. */
	static const char *const names[] = {
		/* Git and its hook managers. */
		".gitattributes",
		".gitmodules",
		".lfsconfig",
		".githooks",
		".husky",
		".pre-commit-config.yaml",
		"lefthook*.yml",
		/* Shells, editors and agents. */
		".envrc",
		".mise.toml",
		"mise.toml",
		".vscode",
		".idea",
		".devcontainer",
		".exrc",
		".nvim.lua",
		".dir-locals.el",
		".claude",
		".codex",
		".cursor",
		".gemini",
		".mcp.json",
		".sessions.json",
		".worktreeinclude",
		/* Builds, package managers and CI. */
		"Makefile",
		"makefile",
		"GNUmakefile",
		"[Jj]ustfile",
		"CMakeLists.txt",
		"configure",
		"package.json",
		".npmrc",
		".yarnrc*",
		"setup.py",
		"pyproject.toml",
		"conftest.py",
		"build.rs",
		".cargo",
		"gradlew",
		"mvnw",
		"*.gradle",
		"*.gradle.kts",
		"pom.xml",
		"Rakefile",
		"Gemfile",
		"flake.nix",
		"shell.nix",
		"workflows",
		".gitlab-ci.yml",
	};
	auto_strv parts = { 0 };

	if (hooks_path && path_within(path, str_or(str_after(hooks_path, "./"), hooks_path)))
		return true;
	strv_split(&parts, path, '/');
	VEC_EACH(part, &parts)
		for (size_t i = 0; i < ARRAY_LEN(names); i++)
			if (fnmatch(names[i], *part, 0) == 0)
				return !str_eq(*part, "workflows") || str_starts(path, ".");
	return false;
}

/* A word may start with a variable or a command that stands for the top of the checkout. */
static void add_named(const struct workspace *space, const char *text, const char *folder,
		      struct strv *called)
{
	for (size_t len = 0; *(text += strspn(text, SEPARATORS)); text += len) {
		len = strcspn(text, SEPARATORS);
		auto_free char *word = str_ndup(text, len);

		for (const char *rest = word; rest;
		     rest = strchr(rest, '/'), rest += rest != NULL) {
			auto_free char *beside = path_join(folder, rest);

			for (const char *const *path = ARGV(rest, beside); *path && *rest; path++)
				if (**path != '/' && !strstr(*path, "./") &&
				    called->len < MAX_SCRIPTS &&
				    !fs_has_dir(space->checkout, *path) &&
				    (fs_has(space->checkout, *path) || fs_has(space->tree, *path)))
					strv_add_unique(called, *path);
		}
	}
}

static void add_named_in(const struct workspace *space, const char *folder, const char *name,
			 struct strv *called)
{
	auto_free char *dir = *folder == '/' ? str_dup(folder) : path_join(space->checkout, folder);
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);
	auto_buf text = { 0 };

	if (fd >= 0 && !str_ends(name, ".sample") &&
	    fs_read(fd, name, SCRIPT_LIMIT, &text, NULL) == 0)
		add_named(space, buf_str(&text), folder, called);
}

static void add_named_in_folder(const struct workspace *space, const char *folder,
				struct strv *called)
{
	auto_free char *dir = *folder == '/' ? str_dup(folder) : path_join(space->checkout, folder);
	auto_close int fd = fs_open_dir(AT_FDCWD, dir, NULL);
	auto_strv names = { 0 };

	if (fd >= 0)
		fs_list(fd, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *target = fs_read_link(fd, *name);

		if (target)
			add_named(space, target, ".", called);
		add_named_in(space, folder, *name, called);
	}
}

void runnables_find(struct runnables *runnables, const struct workspace *space)
{
	auto_free char *usual = path_join(space->common_dir, "hooks");
	AUTO(git) host = git_on_host(space->common_dir);
	AUTO(git_settings) settings = { 0 };
	struct strv *called = &runnables->called;

	git_settings_read(&host, &settings, NULL);
	const char *hooks = git_settings_get(&settings, "core.hookspath");
	auto_free char *in_home = hooks && str_starts(hooks, "~/") && path_home()
					  ? path_join(path_home(), hooks + 2)
					  : NULL;
	runnables->hooks_path = str_dup(hooks);
	VEC_EACH(setting, &settings)
		if (path_matches_any(setting->key, "filter.* merge.*.driver diff.*.textconv "
						   "diff.*.command hook.*.command core.fsmonitor"))
			add_named(space, setting->value, ".", called);
	add_named_in_folder(space, str_or(in_home, str_or(hooks, usual)), called);
	add_named_in_folder(space, ".husky", called);
	for (const char *const *name =
		     ARGV(".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml");
	     *name; name++)
		add_named_in(space, ".", *name, called);
	/* The list grows meanwhile, since a script may call another. */
	for (size_t i = 0; i < called->len; i++) {
		auto_free char *folder = path_dirname(called->items[i]);
		auto_free char *name = str_dup(path_basename(called->items[i]));

		if (path_matches_any(name, "*.sh *.bash") || !strchr(name, '.'))
			add_named_in(space, folder, name, called);
	}
	strv_sort(called);
}

bool runnable_on_host(const struct runnables *runnables, const char *path)
{
	return strv_search(&runnables->called, path) ||
	       has_runnable_name(path, runnables->hooks_path);
}

void runnables_free(struct runnables *runnables)
{
	free(runnables->hooks_path);
	strv_free(&runnables->called);
}
