/*
 * Runs the git program. Hooks, fsmonitor, replacement objects and recursion into submodules are
 * always off, nothing optional is locked or written, and a partial clone downloads nothing unasked.
 *
 * Host git never looks at a session's tree or private git directory: that takes a confined git
 * (confined_git.h).
 */
#pragma once

#include "base/proc.h"
#include "base/strv.h"
#include "worktree/git/oid.h"

struct git {
	char *cwd;
	char *common_dir; /* NULL in a confined git */
	struct strv env;
	struct proc_launcher *launcher; /* NULL on the host */
	/* Set in a confined git. Once one call has hung, the rest fail at once rather than hang
	 * too. */
	bool *stalled;
};

struct git_call {
	const char *const *args;
	const char *const *env; /* NAME=VALUE, over the usual ones */
	const struct buf *input;
	const int *input_fd;
	const int *output_fd;
	struct buf *out;    /* replaced by standard output */
	int *status;        /* if given, any exit status is success */
	bool *yes;          /* if given, status 0 is yes, 1 is no, and any other a failure */
	bool strict;        /* a warning is a failure too */
	int64_t timeout_ms; /* 0 for the default, which also gives up on a stalled git */
};

/* This process's environment without the variables that would point git somewhere else. */
void git_user_env(struct strv *env);
/* Add what every git of ours runs with. */
void git_own_env(struct strv *env);

/* Git as the user would get it in the working folder, which must not be a session's. */
void git_in_working_folder(struct git *git);
/* Git in the repository's common git directory. */
struct git git_on_host(const char *common_dir);
/* The same, but with the HEAD and index of the worktree whose git directory is `git_dir`. */
struct git git_on_host_side(const char *common_dir, const char *git_dir);
/* The same, with one of the user's own checkouts as its work tree. Never give it a session's tree.
 */
struct git git_in_checkout(const char *git_dir, const char *checkout);
void git_free(struct git *git);

/*
 * A git that is killed leaves lock files, which nobody can tell from those of a git at work. So our
 * short writes to a host repository run to their end, whatever happens to the command that started
 * them. This waits for those that are under way.
 */
int git_await_writers(const char *common_dir, struct error *err);

int git_call(const struct git *git, const struct git_call *call, struct error *err);
#define git_run(git, err, ...) git_call(git, &(struct git_call){ __VA_ARGS__ }, err)

/* Standard output without its last line feed; NULL if git exits with 1, as for "not set". */
int git_line(const struct git *git, const char *const *args, char **line, struct error *err);
/* The object that `revision` names; unset if there is none. */
int git_resolve(const struct git *git, const char *revision, struct oid *oid, struct error *err);
/* Whether `commit` is `tip` or one of its ancestors. */
int git_contains(const struct git *git, const struct oid *tip, const struct oid *commit, bool *yes,
		 struct error *err);

/* Their best common ancestor. If they have none, *base stays as it is. */
int git_find_ancestor(const struct git *git, const struct oid *a, const struct oid *b,
		      struct oid *base, struct error *err);

struct distance {
	size_t ahead;  /* commits that only `tip` reaches */
	size_t behind; /* commits that only `base` reaches */
};

int git_distance(const struct git *git, const char *tip, const char *base,
		 struct distance *distance, struct error *err);
