#include "worktree/git/repo.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/git/refs_direct.h"

/* One path a call, since a path may hold line feeds. */
static int ask_path(const struct git *git, const char *option, char **path, struct error *err)
{
	auto_free char *line = NULL;

	if (git_line(git, ARGV("rev-parse", option), &line, err) < 0)
		return -1;
	*path = realpath(str_or(line, ""), NULL);
	return *path ? 0 : err_sys(err, "cannot find the repository's folder");
}

static char *main_checkout(const struct git *git, const struct repo *repo)
{
	char *top = NULL;

	if (str_eq(path_basename(repo->common_dir), ".git"))
		return path_dirname(repo->common_dir);
	/* A submodule, or a repository with a separate git directory. */
	if (str_eq(repo->git_dir, repo->common_dir) &&
	    ask_path(git, "--show-toplevel", &top, NULL) == 0)
		return top;
	return str_dup(repo->common_dir);
}

static bool is_own_folder(const struct stat *st)
{
	return S_ISDIR(st->st_mode) && st->st_uid == geteuid();
}

static bool is_plain_git_dir(const char *path)
{
	auto_close int dir = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;

	return dir >= 0 && fstat(dir, &st) == 0 && is_own_folder(&st) &&
	       fs_is_dir(dir, "objects") && fs_is_dir(dir, "refs") &&
	       !fs_exists(dir, "commondir") && refs_direct_has_head(dir);
}

/*
 * The usual case, without the cost of starting git: the nearest .git is a folder, and it and its
 * checkout are the user's own. NULL wherever git has more to consider.
 */
static char *find_plain_checkout(void)
{
	auto_free char *dir = getcwd(NULL, 0);
	struct stat first;
	struct stat st;

	if (!dir || stat(dir, &first) < 0)
		return NULL;
	for (; stat(dir, &st) == 0 && st.st_dev == first.st_dev;
	     str_take(&dir, path_dirname(dir))) {
		auto_free char *dot_git = path_join(dir, ".git");
		auto_free char *bare_head = path_join(dir, "HEAD");

		if (fs_exists(AT_FDCWD, dot_git))
			return is_own_folder(&st) && is_plain_git_dir(dot_git) ? STEAL(dir) : NULL;
		if (errno != ENOENT || fs_exists(AT_FDCWD, bare_head) || str_eq(dir, "/") ||
		    getenv("GIT_CEILING_DIRECTORIES"))
			break;
	}
	return NULL;
}

int repo_discover(struct repo *repo, struct error *err)
{
	AUTO(git) git = { 0 };

	repo->path = find_plain_checkout();
	if (repo->path) {
		repo->git_dir = path_join(repo->path, ".git");
		repo->common_dir = str_dup(repo->git_dir);
		return 0;
	}
	git_in_working_folder(&git);
	if (ask_path(&git, "--git-dir", &repo->git_dir, err) < 0)
		return -1;
	auto_free char *parent = path_dirname(repo->git_dir);
	if (!str_eq(path_basename(parent), "worktrees"))
		repo->common_dir = str_dup(repo->git_dir);
	else if (ask_path(&git, "--git-common-dir", &repo->common_dir, err) < 0)
		return -1;
	repo->path = main_checkout(&git, repo);
	return 0;
}

int repo_find_top(char **top, struct error *err)
{
	AUTO(git) git = { 0 };

	git_in_working_folder(&git);
	return ask_path(&git, "--show-toplevel", top, err);
}

void repo_free(struct repo *repo)
{
	free(repo->common_dir);
	free(repo->path);
	free(repo->git_dir);
	*repo = (struct repo){ 0 };
}

int repo_resolve(const struct repo *repo, const char *revision, struct oid *commit,
		 struct error *err)
{
	AUTO(git) git = git_on_host_side(repo->common_dir, repo->git_dir);
	struct oid object;

	/* In two steps, because a suffix would become part of a name such as ":/text". */
	if (git_resolve(&git, revision, &object, err) < 0)
		return -1;
	*commit = object;
	if (!oid_is_set(&object))
		return 0;
	auto_free char *peeled = str_format("%s^{commit}", object.hex);
	return git_resolve(&git, peeled, commit, err);
}

int repo_head(const struct repo *repo, struct oid *commit, char **branch, struct error *err)
{
	AUTO(git_head) head = { 0 };
	auto_buf out = { 0 };
	AUTO(git) git = git_on_host_side(repo->common_dir, repo->git_dir);

	/* One call tells both, but fails without a commit. */
	git_run(&git, NULL,
		.args = ARGV("rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--"),
		.out = &out);
	char *cursor = buf_str(&out);
	if (oid_parse(commit, str_or(str_next(&cursor, '\n'), "")))
		head.ref = str_dup(str_next(&cursor, '\n'));
	else if (git_head_read(&git, &head, err) < 0 || repo_resolve(repo, "HEAD", commit, err) < 0)
		return -1;
	str_set(branch, head.ref ? str_after(head.ref, "refs/heads/") : NULL);
	return 0;
}

static void forbid_prompts(struct strv *env)
{
	strv_set_env(env, "GIT_TERMINAL_PROMPT", "0");
	/* Empty, it hides core.askPass and SSH_ASKPASS from git too. */
	strv_set_env(env, "GIT_ASKPASS", "");
	strv_set_env(env, "SSH_ASKPASS_REQUIRE", "never");
	strv_set_env(env, "GCM_INTERACTIVE", "never");
	/* These would put requests, with their headers, in the text of an error. */
	for (const char *const *name =
		     ARGV("GIT_TRACE", "GIT_TRACE2", "GIT_TRACE2_EVENT", "GIT_TRACE2_PERF",
			  "GIT_TRACE_CURL", "GIT_CURL_VERBOSE");
	     *name; name++)
		strv_set_env(env, *name, NULL);
}

void repo_reach_remotes(const struct repo *repo, struct git *git)
{
	/* A remote may be a path relative to the checkout. */
	str_set(&git->cwd, repo->path);
	/* A transfer may need promised objects, as the bases of deltas. */
	strv_set_env(&git->env, "GIT_NO_LAZY_FETCH", getenv("GIT_NO_LAZY_FETCH"));
	if (repo->unattended)
		forbid_prompts(&git->env);
}

void repo_git_for_remotes(const struct repo *repo, struct git *git)
{
	*git = git_on_host(repo->common_dir);
	repo_reach_remotes(repo, git);
}

int repo_fetch(const struct repo *repo, const char *remote, struct error *err)
{
	AUTO(git) git = { 0 };

	repo_git_for_remotes(repo, &git);
	return git_run(&git, err,
		       .args = ARGV("fetch", "--quiet", "--no-write-fetch-head",
				    "--no-recurse-submodules", "--", remote));
}

int repo_remote_names(const char *common_dir, struct strv *names, struct error *err)
{
	AUTO(git) git = git_on_host(common_dir);
	auto_buf out = { 0 };

	if (git_run(&git, err, .args = ARGV("remote"), .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *name; (name = str_next(&cursor, '\n'));)
		if (!str_starts(name, "sandbox-"))
			strv_add(names, name);
	return 0;
}

bool repo_lacks_remote(const char *common_dir)
{
	auto_strv names = { 0 };

	return repo_remote_names(common_dir, &names, NULL) == 0 && !names.len;
}
