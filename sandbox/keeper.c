#include "sandbox/keeper.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"
#include "sandbox/filter.h"
#include "sandbox/monitor.h"
#include "sandbox/mount.h"
#include "sandbox/namespace.h"
#include "sandbox/protocol.h"

#define KEEPER_COMMAND "__keep-sandbox"

enum {
	CONTROL_FD = 3, /* where proc_become puts `finish_holding` */
	PROC_STAT_LIMIT = 4096,
};

static void become_keeper(const void *argument)
{
	const struct proc_spec *spec = argument;
	int null = open("/dev/null", O_RDWR);

	/* No signal from the caller's terminal may reach it. */
	if (setsid() >= 0)
		proc_become(spec, (const int[]){ null, null, null });
}

pid_t keeper_start(int control, bool confined)
{
	auto_strv env = { 0 };

	/* Only what the loader and the sanitizers read. */
	for (const char *const *name =
		     ARGV("LD_LIBRARY_PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS");
	     *name; name++)
		strv_set_env(&env, *name, getenv(*name));
	return proc_spawn(become_keeper,
			  &(struct proc_spec){ .argv = ARGV("/proc/self/exe", KEEPER_COMMAND,
							    confined ? "confined" : "unconfined"),
					       .env = strv_argv(&env),
					       .cwd = "/",
					       .finish_holding = &control });
}

static void hand_out_socket(int channel, int family)
{
	auto_close int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0)
		wire_send(channel, SANDBOX_READY, NULL, &fd, 1, NULL);
	else
		wire_send(channel, SANDBOX_FAILED, ARGV(strerror(errno)), NULL, 0, NULL);
}

static void serve_jobs(int control)
{
	AUTO(wire_message) message = { 0 };
	int most_processes = 0;

	/* The kernel then reaps monitors and orphans for us. */
	signal(SIGCHLD, SIG_IGN);
	wire_send(control, SANDBOX_READY, NULL, NULL, 0, NULL);
	while (wire_receive(control, &message, NULL) == 0) {
		if (message.type == SANDBOX_OPEN_JOB && message.fd_count == 1 && fork() == 0) {
			close(control);
			monitor_run(message.fds[0], most_processes);
		}
		if (message.type == SANDBOX_LIMIT_PROCESSES)
			most_processes = wire_number(&message, 0);
		if (message.type == SANDBOX_OPEN_SOCKET && message.fd_count == 1)
			hand_out_socket(message.fds[0], wire_number(&message, 0));
		wire_message_free(&message);
	}
}

static int confine(int control, struct error *err)
{
	AUTO(plan) plan = { 0 };
	auto_buf storage = { 0 };

	/* The filter denies nothing that mounting needs, so it need not wait for the plan. */
	if (filter_install(err) < 0 || handover_receive(control, &plan, &storage, err) < 0 ||
	    mount_apply(&plan, err) < 0)
		return -1;
	return namespace_drop_privileges(err);
}

/* Our exit would do the same, but nobody would hear of it until the mounts are gone too. */
static void empty_namespace(int control)
{
	if (getpid() != 1 || (kill(-1, SIGKILL) < 0 && errno != ESRCH))
		return;
	while (waitpid(-1, NULL, __WALL) >= 0 || errno == EINTR)
		continue;
	if (kill(-1, 0) < 0 && errno == ESRCH)
		wire_send(control, SANDBOX_EMPTY, NULL, NULL, 0, NULL);
}

/* The kernel kills everything else inside when this process ends. */
static _Noreturn void run_init(int control)
{
	struct error err = { 0 };

	/* Jobs have our user id, and must not read our memory or take the control socket. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0) {
		error_set_errno(&err, "cannot protect the sandbox's first process");
		protocol_fail(control, &err);
	}
	if (confine(control, &err) < 0)
		protocol_fail(control, &err);
	serve_jobs(control);
	empty_namespace(control);
	_exit(0);
}

static int keep_confined(int control, struct error *err)
{
	if (namespace_enter(err) < 0)
		return -1;
	pid_t init = fork();
	if (init < 0)
		return err_sys(err, "cannot start the sandbox's first process");
	if (init == 0)
		run_init(control);
	close(control);
	waitpid(init, NULL, 0);
	return 0;
}

static bool is_our_child(int proc_fd, const char *pid)
{
	auto_free char *path = str_format("%s/stat", pid);
	auto_buf stat = { 0 };

	if (fs_read(proc_fd, path, PROC_STAT_LIMIT, &stat, NULL) < 0)
		return false;
	/* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
	const char *rest = strrchr(stat.data, ')');
	return rest && strlen(rest) > 4 && strtol(rest + 4, NULL, 10) == getpid();
}

/* Returns whether there were any. A child's number cannot be reused before we reap it. */
static bool kill_children(void)
{
	auto_close int proc_fd = fs_open_dir(AT_FDCWD, "/proc", NULL);
	auto_strv names = { 0 };
	bool any = false;

	if (proc_fd < 0 || fs_list(proc_fd, &names, NULL) < 0)
		return false;
	VEC_EACH(name, &names) {
		int64_t pid = 0;

		if (str_to_int(*name, &pid) && is_our_child(proc_fd, *name) &&
		    kill((pid_t)pid, SIGKILL) == 0) {
			waitpid((pid_t)pid, NULL, 0);
			any = true;
		}
	}
	return any;
}

static int keep_unconfined(int control, struct error *err)
{
	if (prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
		return err_sys(err, "cannot adopt the processes of jobs");
	serve_jobs(control);
	signal(SIGCHLD, SIG_DFL);
	/* Each round hands us the children of those that it killed. */
	while (waitpid(-1, NULL, WNOHANG) >= 0 && kill_children())
		continue;
	return 0;
}

void keeper_run_if_asked(const char *const *argv)
{
	struct error err = { 0 };
	sigset_t all;

	if (!argv[0] || !str_eq(argv[1], KEEPER_COMMAND))
		return;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sessions", 0, 0, 0);
	if ((str_eq(argv[2], "unconfined") ? keep_unconfined : keep_confined)(CONTROL_FD, &err) < 0)
		protocol_fail(CONTROL_FD, &err);
	_exit(0);
}
