#include "worktree/git/git.h"

#include <errno.h>
#include <string.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"

enum {
	ANNOUNCE_PATIENCE_MS = 1000,
	WRITERS_PATIENCE_MS = 30 * 1000,
	WRITERS_RETRY_MS = 2,
	STALL_MS = 14 * 1000,
};

/* These take lock files, and are local and quick. */
static const char *const short_writers[] = {
	"config", "read-tree", "reflog", "symbolic-ref", "update-index", "update-ref", "worktree",
};

/* What `git rev-parse --local-env-vars` lists, and what else changes how names are read. */
static const char *const misleading_variables[] = {
	"GIT_ALTERNATE_OBJECT_DIRECTORIES",
	"GIT_COMMON_DIR",
	"GIT_CONFIG",
	"GIT_DIR",
	"GIT_GLOB_PATHSPECS",
	"GIT_GRAFT_FILE",
	"GIT_ICASE_PATHSPECS",
	"GIT_IMPLICIT_WORK_TREE",
	"GIT_INDEX_FILE",
	"GIT_INTERNAL_SUPER_PREFIX",
	"GIT_LITERAL_PATHSPECS",
	"GIT_NAMESPACE",
	"GIT_NOGLOB_PATHSPECS",
	"GIT_OBJECT_DIRECTORY",
	"GIT_PREFIX",
	"GIT_QUARANTINE_PATH",
	"GIT_REPLACE_REF_BASE",
	"GIT_SHALLOW_FILE",
	"GIT_WORK_TREE",
};

static const char *const own_settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	"submodule.recurse=false",
	"gc.auto=0",
	"maintenance.auto=false",
	"color.ui=false",
	"core.warnAmbiguousRefs=false",
	/* After a power cut, one empty ref, index or object stops the user's `git gc`. */
	"core.fsync=all",
	/* Others may hold these for a moment; git's own patience is 0.1 and 1 second. */
	"core.filesRefLockTimeout=3000",
	"core.packedRefsTimeout=10000",
};

void git_user_env(struct strv *env)
{
	strv_add_all(env, proc_environ());
	for (size_t i = 0; i < ARRAY_LEN(misleading_variables); i++)
		strv_set_env(env, misleading_variables[i], NULL);
}

void git_own_env(struct strv *env)
{
	strv_set_env(env, "LC_ALL", "C");
	strv_set_env(env, "GIT_OPTIONAL_LOCKS", "0");
	strv_set_env(env, "GIT_NO_REPLACE_OBJECTS", "1");
	strv_set_env(env, "GIT_GRAFT_FILE", "/dev/null/none");
	strv_set_env(env, "GIT_REF_PARANOIA", "1");
	strv_set_env(env, "GIT_NO_LAZY_FETCH", "1");
}

void git_in_working_folder(struct git *git)
{
	git_user_env(&git->env);
	git_own_env(&git->env);
}

struct git git_on_host(const char *common_dir)
{
	struct git git = { .cwd = str_dup(common_dir), .common_dir = str_dup(common_dir) };

	git_in_working_folder(&git);
	strv_set_env(&git.env, "GIT_DIR", common_dir);
	/* Git does not start if a submodule's core.worktree names a folder that is gone. */
	if (strstr(common_dir, ".git/modules/"))
		strv_set_env(&git.env, "GIT_WORK_TREE", common_dir);
	return git;
}

struct git git_on_host_side(const char *common_dir, const char *git_dir)
{
	struct git git = git_on_host(common_dir);

	strv_set_env(&git.env, "GIT_DIR", git_dir);
	/* Writing an index may run filters on the files it names, so git must not find the tree. */
	strv_set_env(&git.env, "GIT_WORK_TREE", git_dir);
	str_set(&git.cwd, git_dir);
	return git;
}

struct git git_in_checkout(const char *git_dir, const char *checkout)
{
	struct git git = git_on_host(git_dir);

	str_set(&git.cwd, checkout);
	strv_set_env(&git.env, "GIT_WORK_TREE", checkout);
	return git;
}

void git_free(struct git *git)
{
	str_take(&git->cwd, NULL);
	str_take(&git->common_dir, NULL);
	strv_free(&git->env);
}

static const char *subcommand(const char *const *args)
{
	while (*args && str_eq(*args, "-c") && args[1])
		args += 2;
	return *args;
}

/* A line that ends with a colon leads into the next. */
static char *join_lines(const struct strv *lines)
{
	auto_buf text = { 0 };

	VEC_EACH(line, lines) {
		const char *gap = str_ends(buf_str(&text), ":") ? " " : "; ";

		buf_format(&text, "%s%s", text.len ? gap : "", *line);
	}
	return buf_steal(&text);
}

/* Git's complaint on one line, without its labels and hints. */
static int complain(const struct git_call *call, struct proc_result *result, struct error *err)
{
	enum { MAX_LINES = 4 };
	char *cursor = buf_str(&result->diagnostics);
	auto_strv lines = { 0 };

	for (char *line; lines.len < MAX_LINES && (line = str_next(&cursor, '\n'));) {
		line = str_trim(line);
		if (*line && !str_starts(line, "hint:"))
			strv_add_unique(&lines, str_or(str_after(line, "fatal: "),
						       str_or(str_after(line, "error: "), line)));
	}
	if (!lines.len)
		return err_set(err, "git %s ended with status %d", subcommand(call->args),
			       result->status);
	auto_free char *text = join_lines(&lines);
	bool too_old = strstr(text, "unknown repository extension");
	return err_set(err, "git %s: %s%s", subcommand(call->args), text,
		       too_old ? " (this git may be too old for the repository)" : "");
}

/* False if time ran out. A filesystem without such locks has nobody to wait for. */
static bool flock_patiently(int fd, int kind, int64_t patience_ms)
{
	int64_t deadline = clock_ms() + patience_ms;

	while (flock(fd, kind | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		if (clock_ms() > deadline)
			return false;
		clock_sleep_ms(WRITERS_RETRY_MS);
	}
	return true;
}

/* A shared lock on the folder itself, which adds no file to it. -1 if this call needs none. */
static int announce_writer(const struct git *git, const struct git_call *call)
{
	const char *name = subcommand(call->args);
	bool writes = false;

	for (size_t i = 0; i < ARRAY_LEN(short_writers); i++)
		writes = writes || str_eq(name, short_writers[i]);
	int dir = writes && git->common_dir ? fs_open_dir(AT_FDCWD, git->common_dir, NULL) : -1;
	/* git_await_writers holds it for an instant. Anyone else is not worth hanging for. */
	if (dir >= 0 && !flock_patiently(dir, LOCK_SH, ANNOUNCE_PATIENCE_MS))
		fd_close(&dir);
	return dir;
}

int git_await_writers(const char *common_dir, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, common_dir, NULL);

	if (dir < 0 || flock_patiently(dir, LOCK_EX, WRITERS_PATIENCE_MS))
		return 0;
	return err_set(err, "git is still writing to '%s': try again when it has ended",
		       common_dir);
}

int git_call(const struct git *git, const struct git_call *call, struct error *err)
{
	auto_close int writing = announce_writer(git, call);
	AUTO(proc_result) result = { 0 };
	auto_strv argv = { 0 };
	auto_strv env = { 0 };

	if (git->stalled && *git->stalled)
		return err_set(err, "git made no progress for %d seconds", STALL_MS / 1000);
	strv_add(&argv, "git");
	for (size_t i = 0; i < ARRAY_LEN(own_settings); i++)
		strv_add_all(&argv, ARGV("-c", own_settings[i]));
	strv_add_all(&argv, call->args);
	strv_add_all(&env, strv_argv(&git->env));
	strv_set_all_env(&env, call->env);
	struct proc_spec spec = {
		.argv = strv_argv(&argv),
		.env = strv_argv(&env),
		.cwd = git->cwd,
		.input = call->input,
		.input_fd = call->input_fd,
		.output_fd = call->output_fd,
		.timeout_ms = call->timeout_ms,
		.stall_ms = git->stalled && !call->timeout_ms ? STALL_MS : 0,
		.launcher = git->launcher,
		.finish_holding = writing >= 0 ? &writing : NULL,
	};
	if (proc_run(&spec, &result, err) < 0) {
		if (git->stalled)
			*git->stalled = result.stalled;
		return -1;
	}
	if (call->status)
		*call->status = result.status;
	else if (result.status > (call->yes ? 1 : 0))
		return complain(call, &result, err);
	if (call->strict && result.diagnostics.len)
		return complain(call, &result, err);
	if (call->yes)
		*call->yes = result.status == 0;
	if (call->out) {
		buf_free(call->out);
		*call->out = result.out;
		result.out = (struct buf){ 0 };
	}
	return 0;
}

int git_line(const struct git *git, const char *const *args, char **line, struct error *err)
{
	auto_buf out = { 0 };
	bool found = false;

	if (git_run(git, err, .args = args, .out = &out, .yes = &found) < 0)
		return -1;
	if (str_ends(buf_str(&out), "\n"))
		buf_truncate(&out, out.len - 1);
	str_take(line, found ? buf_steal(&out) : NULL);
	return 0;
}

int git_resolve(const struct git *git, const char *revision, struct oid *oid, struct error *err)
{
	auto_free char *line = NULL;

	if (git_line(git, ARGV("rev-parse", "--quiet", "--verify", "--end-of-options", revision),
		     &line, err) < 0)
		return -1;
	oid_parse(oid, str_or(line, ""));
	return 0;
}

int git_contains(const struct git *git, const struct oid *tip, const struct oid *commit, bool *yes,
		 struct error *err)
{
	*yes = oid_is_set(tip) && oid_eq(tip, commit);
	if (*yes || !oid_is_set(tip) || !oid_is_set(commit))
		return 0;
	return git_run(git, err, .args = ARGV("merge-base", "--is-ancestor", commit->hex, tip->hex),
		       .yes = yes);
}

int git_find_ancestor(const struct git *git, const struct oid *a, const struct oid *b,
		      struct oid *base, struct error *err)
{
	auto_free char *line = NULL;

	if (git_line(git, ARGV("merge-base", a->hex, b->hex), &line, err) < 0)
		return -1;
	if (line)
		oid_parse(base, line);
	return 0;
}

int git_distance(const struct git *git, const char *tip, const char *base,
		 struct distance *distance, struct error *err)
{
	auto_free char *range = str_format("%s...%s", tip, base);
	auto_free char *line = NULL;
	char *rest = NULL;

	if (git_line(git, ARGV("rev-list", "--left-right", "--count", range, "--"), &line, err) < 0)
		return -1;
	distance->ahead = strtoul(str_or(line, ""), &rest, 10);
	distance->behind = strtoul(rest, NULL, 10);
	return 0;
}
