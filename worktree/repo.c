#include "worktree/repo.h"

#include "base/path.h"
#include "base/str.h"

static void git_here(struct git *git)
{
	git_user_env(&git->env);
	git_own_env(&git->env);
}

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

int repo_discover(struct repo *repo, struct error *err)
{
	AUTO(git) git = { 0 };

	git_here(&git);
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

	git_here(&git);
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
	AUTO(git) git = { 0 };
	struct oid object;

	git_on_host_side(&git, repo->common_dir, repo->git_dir);
	/* In two steps, because a suffix would become part of a name such as ":/text". */
	if (git_resolve(&git, revision, &object, err) < 0)
		return -1;
	*commit = object;
	if (!oid_is_set(&object))
		return 0;
	auto_free char *peeled = str_format("%s^{commit}", object.hex);
	return git_resolve(&git, peeled, commit, err);
}

int repo_current_branch(const struct repo *repo, char **branch, struct error *err)
{
	auto_free char *ref = NULL;
	AUTO(git) git = { 0 };

	git_on_host_side(&git, repo->common_dir, repo->git_dir);
	if (git_line(&git, ARGV("symbolic-ref", "--quiet", "HEAD"), &ref, err) < 0)
		return -1;
	str_set(branch, ref ? str_after(ref, "refs/heads/") : NULL);
	return 0;
}

bool repo_has_edits(void)
{
	AUTO(git) git = { 0 };
	auto_buf out = { 0 };

	git_here(&git);
	return git_run(&git, NULL,
		       .args = ARGV("status", "--porcelain", "--no-renames", "--ignore-submodules"),
		       .out = &out) == 0 &&
	       out.len;
}

int repo_fetch(const struct repo *repo, const char *remote, struct error *err)
{
	AUTO(git) git = { 0 };

	git_on_host(&git, repo->common_dir);
	/* A remote may be a path relative to the checkout. */
	str_set(&git.cwd, repo->path);
	return git_run(&git, err,
		       .args = ARGV("fetch", "--quiet", "--no-write-fetch-head",
				    "--no-recurse-submodules", "--", remote));
}

int repo_remote_names(const char *common_dir, struct strv *names, struct error *err)
{
	AUTO(git) git = { 0 };
	auto_buf out = { 0 };

	git_on_host(&git, common_dir);
	if (git_run(&git, err, .args = ARGV("remote"), .out = &out) < 0)
		return -1;
	char *cursor = out.data;
	for (const char *name; (name = str_next(&cursor, '\n'));)
		if (!str_starts(name, "sandbox-"))
			strv_add(names, name);
	return 0;
}
