#include "sessions/policy/git_programs.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sandbox/host.h"
#include "sessions/policy/paths.h"
#include "sessions/policy/program.h"
#include "sessions/policy/same_paths.h"
#include "sessions/policy/tools.h"
#include "worktree/private/filter_tools.h"

/* A list of pairs: who calls it, and its path, which is relative if the checkout has it. */
#define RECORD "git-programs"
#define SEPARATORS " \t\r;|&()<>=\"'`"

enum { SCRIPT_LIMIT = 256 * 1024, MAX_WORDS = 1000 };

static const char *const commands[] = { "filter.*.clean",   "filter.*.smudge",
					"filter.*.process", "merge.*.driver",
					"diff.*.textconv",  "diff.*.command",
					"hook.*.command",   NULL };
static const char *const hook_names[] = { "pre-commit",       "prepare-commit-msg", "commit-msg",
					  "pre-merge-commit", "pre-push",           "post-checkout",
					  "post-commit",      "post-merge",         NULL };
/* Where hook runners such as husky look for a project's own programs. */
static const char *const project_bins[] = { "node_modules/.bin", ".venv/bin", "venv/bin",
					    "vendor/bin", NULL };

static bool is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & S_IXUSR);
}

static char *in_project(const struct workspace *space, const char *word)
{
	for (const char *const *bin = project_bins; *bin; bin++) {
		auto_free char *relative =
			strchr(word, '/') ? str_dup(word) : path_join(*bin, word);
		auto_free char *path = path_join(space->checkout, relative);

		if (!strstr(relative, "..") && !path_within(relative, ".git") && is_program(path))
			return STEAL(relative);
	}
	return NULL;
}

/* NULL for a word that is no program or file of the user's, or is one that every sandbox has. */
static char *program_of(const struct workspace *space, const char *word)
{
	const char *in_home = str_or(str_after(word, "~/"), str_after(word, "$HOME/"));
	auto_free char *path = in_home && path_home() ? path_join(path_home(), in_home)
						      : path_find_program(NULL, word);

	/* Inside, .git is a file. */
	if (strstr(word, ".git/hooks/") ||
	    (str_starts(word, ".git/") && fs_has(space->checkout, word)))
		return str_dup(strstr(word, ".git/"));
	if (!path)
		return in_project(space, word);
	if (in_home && fs_exists(AT_FDCWD, path) && !fs_is_dir(AT_FDCWD, path))
		return STEAL(path);
	bool is_ours = str_in(path_basename(path), ARGV("git", "git-lfs", "sessions"));
	if (is_ours || (host_is_system_path(path) && !path_within(path, space->checkout)) ||
	    !is_program(path))
		return NULL;
	return STEAL(path);
}

static void add_words(const struct workspace *space, const char *caller, const char *text,
		      struct strv *list)
{
	auto_strv lines = { 0 };
	auto_strv words = { 0 };

	strv_split(&lines, text, '\n');
	VEC_EACH(line, &lines) {
		const char *at = str_or(str_after(*line, "#!"), *line);

		while (*(at += strspn(at, SEPARATORS)) && *at != '#' && words.len < MAX_WORDS) {
			size_t len = strcspn(at, SEPARATORS);

			strv_add_owned(&words, str_ndup(at, len));
			at += len;
		}
	}
	strv_sort(&words);
	VEC_EACH(word, &words) {
		char *program = program_of(space, *word);

		if (program) {
			strv_add(list, caller);
			strv_add_owned(list, program);
		}
	}
}

static void add_hooks(const struct workspace *space, const char *folder, struct strv *list)
{
	for (const char *const *name = hook_names; *name; name++) {
		auto_free char *caller = str_format("the hook %s", *name);
		auto_free char *path = path_join(folder, *name);
		auto_buf text = { 0 };

		if (fs_read(AT_FDCWD, path, SCRIPT_LIMIT, &text, NULL) == 0)
			add_words(space, caller, buf_str(&text), list);
	}
}

int git_programs_find(const struct workspace *space, const struct git_settings *settings,
		      const char *hooks, struct error *err)
{
	auto_free char *record = path_join(space->dir, RECORD);
	auto_free char *above = path_dirname(hooks);
	auto_free char *usual = path_join(space->private_git_dir, "hooks");
	auto_strv list = { 0 };

	VEC_EACH(setting, settings)
		for (const char *const *key = commands; *key; key++)
			if (fnmatch(*key, setting->key, 0) == 0)
				add_words(space, setting->key, setting->value, &list);
	add_hooks(space, hooks, &list);
	add_hooks(space, usual, &list);
	/* Husky's generated hooks run the scripts one folder up. */
	if (str_eq(path_basename(hooks), "_")) {
		add_hooks(space, above, &list);
		add_words(space, "the hook manager husky", "~/.config/husky/init.sh ~/.huskyrc",
			  &list);
	}
	return list.len ? fs_save_list(AT_FDCWD, record, &list, err) : 0;
}

static void load(const struct workspace *space, struct strv *list)
{
	auto_free char *record = path_join(space->dir, RECORD);

	fs_load_list(AT_FDCWD, record, list, NULL);
}

bool git_programs_exist(const struct workspace *space)
{
	return fs_has(space->dir, RECORD);
}

void git_programs_add(const struct access *access)
{
	auto_strv list = { 0 };

	load(&access->session->space, &list);
	for (size_t i = 0; i + 1 < list.len; i += 2) {
		auto_free char *origin = str_format("built in: %s calls it", list.items[i]);

		/* Any other file may hold a secret, so the user is only told of it. */
		if (*list.items[i + 1] == '/' && is_program(list.items[i + 1]) &&
		    !path_within(list.items[i + 1], access->session->space.checkout))
			program_add(access, list.items[i + 1], origin);
	}
}

int git_programs_record_filters(const struct store *store, const struct session *session,
				const struct sandbox_settings *settings, struct error *err)
{
	AUTO(sandbox_policy) policy = { 0 };
	const struct access access = { store, session, settings, &policy, true, NULL };
	auto_strv shared = { 0 };
	auto_strv list = { 0 };
	auto_strv env = { 0 };
	bool any = false;

	load(&session->space, &list);
	for (size_t i = 0; i < list.len; i += 2)
		any = any || str_starts(list.items[i], "filter.");
	if (!any)
		return 0;
	if (paths_add(&access, err) < 0)
		return -1;
	if (settings->dev_tools.on) {
		tools_add(&access, &shared);
		git_programs_add(&access);
		tools_env(session->space.tree, &env);
		/* Python and version managers look below the home, which here is read-only. */
		strv_set_env(&env, "HOME", path_home());
		strv_add_all(&env, ARGV("XDG_CACHE_HOME=/tmp", "XDG_STATE_HOME=/tmp"));
	}
	same_paths_link_checkout(&access);
	return filter_tools_save(&session->space, &policy, &env, err);
}

static bool is_there(const struct workspace *space, const struct sandbox_policy *policy,
		     const char *path)
{
	auto_free char *real = *path == '/' ? realpath(path, NULL) : NULL;
	auto_free char *in_tree = path_join(
		space->tree,
		path_within(path, space->checkout) ? path + strlen(space->checkout) + 1 : path);
	struct stat st;

	if (*path != '/' ||
	    (path_within(path, space->checkout) && same_paths_has_checkout(policy, space)))
		return lstat(in_tree, &st) == 0;
	if (!real || sandbox_rule_over(policy, real, SANDBOX_DENIED))
		return false;
	VEC_EACH(grant, &policy->grants)
		if (path_within(real, grant->source))
			return true;
	return sandbox_rule_over(policy, real, SANDBOX_TOOL) ||
	       sandbox_rule_over(policy, real, SANDBOX_READONLY) ||
	       sandbox_rule_over(policy, real, SANDBOX_READWRITE) ||
	       (host_is_system_path(real) && !path_within(path, space->checkout));
}

static const char *remedy_for(const struct workspace *space, const char *path)
{
	if (str_starts(path, ".git/"))
		return "Have it ask `git rev-parse --git-path` for that, as any worktree needs.";
	return *path == '/' && !path_within(path, space->checkout)
		       ? "Grant it with --allow-read."
		       : "Install it with the setting `setup`.";
}

void git_programs_missing(const struct workspace *space, const struct sandbox_policy *policy,
			  struct strv *notes)
{
	auto_strv told = { 0 };
	auto_strv list = { 0 };

	load(space, &list);
	for (size_t i = 0; i + 1 < list.len; i += 2) {
		const char *path = list.items[i + 1];

		if (strv_has(&told, path) || is_there(space, policy, path))
			continue;
		strv_add(&told, path);
		strv_format(notes, "%s may not run in this session, which lacks '%s'. %s",
			    list.items[i], path, remedy_for(space, path));
	}
}
