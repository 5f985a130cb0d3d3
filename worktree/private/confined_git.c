#include "worktree/private/confined_git.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/walk.h"
#include "sandbox/host.h"
#include "worktree/private/filter_tools.h"

/*
 * A confined git has only the system's folders, and the user's git or git-lfs may be elsewhere, as
 * in a conda environment. An older git may not read what theirs has written.
 */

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

	if (!fs_is_dir(AT_FDCWD, helpers))
		return false;
	sandbox_policy_grant(policy, git, git, SANDBOX_READ);
	sandbox_policy_grant(policy, helpers, helpers, SANDBOX_READ);
	if (fs_has_dir(prefix, "conda-meta") && fs_is_dir(AT_FDCWD, libraries))
		sandbox_policy_grant(policy, libraries, libraries, SANDBOX_READ);
	return true;
}

static void set_path(struct git *git, const char *first, const char *path)
{
	auto_free char *whole = str_format("%s%s%s:" SYSTEM_PATH ":" EXTRA_BIN, str_or(first, ""),
					   first ? ":" : "", path);

	strv_set_env(&git->env, "PATH", whole);
}

/* Add those two programs to `policy`, read-only, start the sandbox, and give `git` its PATH. */
static int git_location_start(struct sandbox *sandbox, struct sandbox_policy *policy,
			      struct git *git, struct error *err)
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

static int open_confined(struct confined_git *confined, enum sandbox_access tree_access,
			 struct error *err)
{
	const struct workspace *space = confined->space;
	const char *git_dir = workspace_git_inside(space);
	AUTO(sandbox_policy) policy = { .helper = true };

	workspace_grant(space, &confined->place, tree_access, &policy);
	strv_add(&confined->git.env, "HOME=/tmp");
	filter_tools_load(space, &policy, &confined->git.env);
	strv_set_env(&confined->git.env, "GIT_DIR", git_dir);
	confined->git.cwd = str_dup(confined->place.tree ? space->tree : git_dir);
	confined->scratch_index = str_dup("GIT_INDEX_FILE=/tmp/scratch-index");
	confined->git.launcher = &confined->sandbox.launcher;
	return git_location_start(&confined->sandbox, &policy, &confined->git, err);
}

/* Its agent has had the whole machine already, and the machine may have no sandbox to offer. */
static void open_unconfined(struct confined_git *confined)
{
	git_user_env(&confined->git.env);
	strv_set_env(&confined->git.env, "GIT_DIR",
		     confined->space->direct ? confined->space->link
					     : confined->place.private_git_dir);
	confined->git.cwd = str_dup(str_or(confined->place.tree, confined->place.private_git_dir));
	confined->scratch_index =
		str_format("GIT_INDEX_FILE=%s/scratch-index-%d", confined->space->dir, gettid());
}

int confined_git_open(struct confined_git *confined, const struct workspace *space,
		      const struct workspace_place *place, enum sandbox_access tree_access,
		      struct error *err)
{
	confined->space = space;
	confined->place = place ? *place : workspace_usual_place(space);
	if (space->direct && tree_access == SANDBOX_WRITE)
		return err_set(err, "'%s' is your own checkout, and is left as it is", space->tree);
	if ((confined->place.tree ? workspace_check(space, &confined->place, err)
				  : workspace_check_pool(space, err)) < 0)
		return -1;
	if (!space->confined)
		open_unconfined(confined);
	else if (open_confined(confined, tree_access, err) < 0)
		return -1;
	confined->git.stalled = &confined->stalled;
	git_own_env(&confined->git.env);
	strv_set_env(&confined->git.env, "GIT_WORK_TREE", confined->git.cwd);
	return 0;
}

int confined_git_open_bare(struct confined_git *confined, const struct workspace *space,
			   struct error *err)
{
	return confined_git_open(
		confined, space,
		&(struct workspace_place){ .private_git_dir = space->private_git_dir },
		SANDBOX_READ, err);
}

void confined_git_free(struct confined_git *confined)
{
	if (confined->scratch_index && !confined->space->confined)
		unlink(strchr(confined->scratch_index, '=') + 1);
	sandbox_free(&confined->sandbox);
	git_free(&confined->git);
	str_take(&confined->scratch_index, NULL);
}

int confined_git_run_program(const struct confined_git *confined, struct proc_spec spec,
			     struct error *err)
{
	AUTO(proc_result) result = { 0 };

	spec.env = strv_argv(&confined->git.env);
	spec.cwd = confined->git.cwd;
	spec.launcher = confined->git.launcher;
	spec.timeout_ms = PROC_NO_TIMEOUT;
	if (proc_run(&spec, &result, err) < 0)
		return -1;
	return result.status ? err_set(err, "%s failed: %s", *spec.argv,
				       str_trim(buf_str(&result.diagnostics)))
			     : 0;
}

struct fifo_search {
	struct walker walker;
	char *found;
};

static enum walk_step note_fifo(struct walker *self, const struct walk_entry *entry,
				UNUSED struct error *err)
{
	struct fifo_search *search = CONTAINER_OF(self, struct fifo_search, walker);

	if (S_ISFIFO(entry->stat.stx_mode) &&
	    (str_starts(entry->name, ".git") || strstr(entry->path, ".git/")))
		str_set(&search->found, entry->path);
	return WALK_ON;
}

int confined_git_explain_stall(const struct confined_git *confined, struct error *err)
{
	struct fifo_search search = {
		.walker = { .visit = note_fifo, .skip_unreadable = true, .types_only = true }
	};
	const char *tree = confined->space->tree;

	if (!confined->stalled || !confined->place.tree)
		return -1;
	auto_close int top = fs_open_dir(AT_FDCWD, confined->place.tree, NULL);
	if (top >= 0)
		walk(top, &search.walker, NULL);
	auto_free char *fifo = search.found;
	if (fifo)
		return err_set(err, "git hangs on '%s/%s', which is a FIFO: delete it", tree, fifo);
	return err_set(err,
		       "git makes no progress in '%s': look for a filter that never ends, in "
		       "'%s/config'",
		       tree,
		       confined->space->direct ? confined->space->common_dir
					       : confined->space->private_git_dir);
}

void confined_git_nested(const struct confined_git *confined, const char *path, struct git *git)
{
	git->cwd = *path == '/' ? str_dup(path) : path_join(confined->git.cwd, path);
	git->launcher = confined->git.launcher;
	git->stalled = confined->git.stalled;
	strv_add_all(&git->env, strv_argv(&confined->git.env));
	auto_free char *git_dir = path_join(git->cwd, ".git");
	strv_set_env(&git->env, "GIT_DIR", git_dir);
	strv_set_env(&git->env, "GIT_WORK_TREE", git->cwd);
}

void confined_git_submodule(const struct confined_git *confined, const struct workspace *space,
			    const char *path, struct confined_git *inner)
{
	inner->space = space;
	inner->place.private_git_dir = space->private_git_dir;
	inner->scratch_index = str_dup(confined->scratch_index);
	confined_git_nested(confined, path, &inner->git);
	strv_set_env(&inner->git.env, "GIT_DIR", space->link);
}
