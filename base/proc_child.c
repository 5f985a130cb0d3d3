/* From vfork to exec. The child borrows its parent's memory, while other threads use it too. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"

/* The statuses that a shell gives. */
enum {
	PROC_CANNOT_RUN = 126,
	PROC_NOT_FOUND = 127,
};

static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Between vfork and exec nothing may allocate, or touch a stream of the parent's. */
static _Noreturn void give_up(int status, const char *before, const char *name, const char *after,
			      const char *cause)
{
	char line[PATH_MAX];

	snprintf(line, sizeof(line), "sessions: %s%.2048s%s: %s\n", before, name, after, cause);
	fs_write_fd(STDERR_FILENO, line, strlen(line));
	_exit(status);
}

static const char *search_path(const char *const *env)
{
	for (; env && *env; env++)
		if (str_starts(*env, "PATH="))
			return *env + strlen("PATH=");
	return "/bin:/usr/bin";
}

static int exec_file(const char *file, const struct proc_spec *spec)
{
	/* Unlike execve, it hands a script with no first line to the shell. */
	execvpe(file, (char *const *)spec->argv, (char *const *)spec->env);
	return errno;
}

/*
 * As execvp, but on the PATH of `spec`. Returns the cause of its failure. This cannot use
 * path_find_program, which allocates.
 */
static int exec_program(const struct proc_spec *spec)
{
	const char *program = spec->argv[0];
	int cause = ENOENT;

	if (!*program || strchr(program, '/'))
		return exec_file(program, spec);
	for (const char *at = search_path(spec->env);; at++) {
		int len = (int)strcspn(at, ":");
		char file[PATH_MAX];
		int size = snprintf(file, sizeof(file), "%.*s/%s", len ? len : 1, len ? at : ".",
				    program);

		/* This also passes over a folder that this user cannot enter. */
		if (size < PATH_MAX && access(file, F_OK) == 0) {
			int failure = exec_file(file, spec);

			if (failure != EACCES && failure != ENOENT)
				return failure;
			cause = failure == EACCES ? EACCES : cause;
		}
		at += len;
		if (!*at)
			return cause;
	}
}

pid_t proc_spawn(void (*become)(const void *argument), const void *argument)
{
	sigset_t all;
	sigset_t before;

	/* A handler of ours must not run in the child, on our memory. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): posix_spawn is too weak */
	pid_t pid = vfork();
	if (pid == 0) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Vfork): see the header for what it may do */
		become(argument);
		_exit(PROC_CANNOT_RUN);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pid;
}

_Noreturn void proc_become(const struct proc_spec *spec, const int stdio[3])
{
	int count = spec->finish_holding ? 4 : 3;
	int high[4];

	/* Through spare numbers, since `stdio` may itself use 0, 1 or 2 in another order. */
	for (int i = 0; i < count; i++)
		high[i] = fcntl(i < 3 ? stdio[i] : *spec->finish_holding, F_DUPFD, count);
	for (int i = 0; i < count; i++)
		if (dup2(high[i], i) < 0)
			_exit(PROC_CANNOT_RUN);
	if (close_range((unsigned)count, UINT_MAX, 0) < 0)
		give_up(PROC_CANNOT_RUN, "cannot close descriptors", "", "", strerror(errno));
	reset_signals();
	if (spec->cwd && chdir(spec->cwd) < 0)
		give_up(PROC_CANNOT_RUN, "cannot enter '", spec->cwd, "'", strerror(errno));
	int cause = exec_program(spec);
	if (cause == ENOENT)
		give_up(PROC_NOT_FOUND, "", spec->argv[0], "", "command not found");
	give_up(PROC_CANNOT_RUN, "", spec->argv[0], "", strerror(cause));
}
