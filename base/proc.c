#include "base/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"

enum {
	DIAGNOSTICS_LIMIT = 16 * 1024,
	CHUNK = 64 * 1024,
	PULSE_INTERVAL_MS = 500,
	PULSE_WORK_MS = 10, /* more than it takes to wait for a child that only trickles */
};

/* Our ends of the child's standard streams, -1 where there is none. */
struct streams {
	int fd[3];
};

static void streams_free(struct streams *streams)
{
	for (int i = 0; i < 3; i++)
		fd_close(&streams->fd[i]);
}

const char *const *proc_environ(void)
{
	return (const char *const *)environ;
}

int proc_shell_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

struct launch {
	const struct proc_spec *spec;
	const int *stdio;
	pid_t parent;
};

static void become_child(const void *argument)
{
	const struct launch *launch = argument;
	const struct proc_spec *spec = launch->spec;

	if (spec->has_no_terminal)
		setsid();
	/* It must not work on unseen behind the command that recovers from our death. */
	if ((spec->finish_holding ? setpgid(0, 0) : prctl(PR_SET_PDEATHSIG, SIGTERM)) == 0 &&
	    getppid() == launch->parent)
		proc_become(spec, launch->stdio);
}

static int child_finish(UNUSED struct proc_launcher *self, struct proc_child *child,
			bool kill_first, int *status, struct error *err)
{
	int wait_status = 0;

	if (kill_first)
		kill(child->pid, SIGKILL);
	fd_close(&child->done_fd);
	if (TEMP_FAILURE_RETRY(waitpid(child->pid, &wait_status, 0)) < 0)
		return err_sys(err, "cannot wait for a process");
	*status = proc_shell_status(wait_status);
	return 0;
}

static int child_start(struct proc_launcher *self, const struct proc_spec *spec, const int stdio[3],
		       struct proc_child *child, struct error *err)
{
	child->pid = proc_spawn(become_child, &(struct launch){ spec, stdio, getpid() });
	if (child->pid < 0)
		return err_sys(err, "cannot start %s", spec->argv[0]);
	child->done_fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
	child->pidfd = child->done_fd;
	if (child->done_fd >= 0)
		return 0;
	error_set_errno(err, "cannot watch %s", spec->argv[0]);
	child_finish(self, child, true, &(int){ 0 }, NULL);
	return -1;
}

int proc_start(const struct proc_spec *spec, const int stdio[3], struct proc_child *child,
	       struct error *err)
{
	trace_program(spec->argv, "started");
	return child_start(NULL, spec, stdio, child, err);
}

bool proc_has_ended(const struct proc_child *child)
{
	return poll(&(struct pollfd){ .fd = child->done_fd, .events = POLLIN }, 1, 0) > 0;
}

int proc_finish(struct proc_child *child, bool kill_first, int *status, struct error *err)
{
	return child_finish(NULL, child, kill_first, status, err);
}

static int open_streams(const struct proc_spec *spec, struct streams *ours, struct streams *theirs,
			struct error *err)
{
	const int *given[3] = { spec->input_fd, spec->output_fd, NULL };

	for (int i = 0; i < 3; i++) {
		int ends[2];

		if (given[i]) {
			theirs->fd[i] = fcntl(*given[i], F_DUPFD_CLOEXEC, 3);
		} else if (pipe2(ends, O_CLOEXEC) == 0) {
			theirs->fd[i] = ends[i != 0];
			ours->fd[i] = ends[i == 0];
			fcntl(ours->fd[i], F_SETFL, O_NONBLOCK);
		}
		if (theirs->fd[i] < 0)
			return err_sys(err, "cannot start %s", spec->argv[0]);
	}
	return 0;
}

static void feed(int *fd, const struct buf *input, size_t *sent)
{
	size_t left = input ? input->len - *sent : 0;

	if (*fd < 0)
		return;
	ssize_t put = left ? write(*fd, input->data + *sent, left) : 0;
	if (put > 0)
		*sent += (size_t)put;
	if (put == (ssize_t)left || (put < 0 && errno != EAGAIN && errno != EINTR))
		fd_close(fd);
}

/* Take what is waiting, keeping it only up to `limit`. Returns whether there was anything. */
static bool collect(int *fd, struct buf *into, size_t limit)
{
	char chunk[CHUNK];

	if (*fd < 0)
		return false;
	ssize_t got = read(*fd, chunk, sizeof(chunk));
	if (got > 0 && into->len <= limit)
		buf_add(into, chunk, (size_t)got);
	if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
		fd_close(fd);
	return got > 0;
}

/* The processor time that a process has used, in any pid namespace below ours. -1 if unknown. */
static int64_t processor_ms(int pidfd)
{
	auto_free char *path = str_format("/proc/self/fdinfo/%d", pidfd);
	auto_buf info = { 0 };
	struct timespec used;
	clockid_t clock = 0;

	if (fs_read(AT_FDCWD, path, CHUNK, &info, NULL) < 0)
		return -1;
	const char *field = strstr(info.data, "\nPid:");
	pid_t pid = field ? (pid_t)strtol(field + strlen("\nPid:"), NULL, 10) : 0;
	if (pid <= 0 || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
		return -1;
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

/* When a process was last looked at, and last seen to work. */
struct pulse {
	int64_t checked_at, worked_at;
	int64_t used_ms;
	bool idle; /* it is counted in `idlers` */
};

static atomic_size_t idlers;

size_t proc_idlers(void)
{
	return idlers;
}

static void pulse_free(struct pulse *pulse)
{
	idlers -= pulse->idle;
	pulse->idle = false;
}

static bool has_stalled(struct pulse *pulse, int pidfd, int64_t stall_ms)
{
	int64_t now = clock_ms();

	if (now - pulse->checked_at < PULSE_INTERVAL_MS)
		return false;
	int64_t used = processor_ms(pidfd);
	/* After a long gap it is we who were stopped, and the process along with us. */
	if (used < 0 || used - pulse->used_ms >= PULSE_WORK_MS ||
	    now - pulse->checked_at > stall_ms / 2 + PULSE_INTERVAL_MS) {
		pulse->used_ms = used;
		pulse->worked_at = now;
	}
	pulse_free(pulse);
	pulse->idle = pulse->worked_at != now;
	idlers += pulse->idle;
	pulse->checked_at = now;
	return now - pulse->worked_at >= stall_ms;
}

/* Ends with the process rather than with its pipes, which a daemon it started may hold open. */
static int pump(const struct proc_spec *spec, struct streams *ours, const struct proc_child *child,
		struct proc_result *result, struct error *err)
{
	int64_t timeout = spec->timeout_ms ? spec->timeout_ms : PROC_DEFAULT_TIMEOUT_MS;
	size_t limit = spec->output_limit ? spec->output_limit : PROC_DEFAULT_OUTPUT_LIMIT;
	int64_t deadline = clock_ms() + timeout;
	AUTO(pulse) pulse = { .checked_at = clock_ms(), .worked_at = clock_ms() };
	bool ended = false;
	size_t sent = 0;

	for (;;) {
		feed(&ours->fd[0], spec->input, &sent);
		bool busy = collect(&ours->fd[1], &result->out, limit);
		busy |= collect(&ours->fd[2], &result->diagnostics, DIAGNOSTICS_LIMIT);
		if (result->out.len > limit)
			return err_set(err, "%s wrote more than %zu bytes", spec->argv[0], limit);
		if (ended && !busy)
			return 0;
		int64_t left = timeout == PROC_NO_TIMEOUT ? INT_MAX : deadline - clock_ms();
		if (left <= 0)
			return err_set(err, "%s did not finish within %lld seconds", spec->argv[0],
				       (long long)(timeout / 1000));
		result->stalled =
			spec->stall_ms && has_stalled(&pulse, child->pidfd, spec->stall_ms);
		if (result->stalled)
			return err_set(err, "%s made no progress for %lld seconds", spec->argv[0],
				       (long long)(spec->stall_ms / 1000));
		if (spec->stall_ms && left > PULSE_INTERVAL_MS)
			left = PULSE_INTERVAL_MS;
		struct pollfd fds[] = {
			{ .fd = child->done_fd, .events = POLLIN },
			{ .fd = ours->fd[0], .events = POLLOUT },
			{ .fd = ours->fd[1], .events = POLLIN },
			{ .fd = ours->fd[2], .events = POLLIN },
		};
		if (poll(fds, ARRAY_LEN(fds), (int)left) < 0 && errno != EINTR)
			return err_sys(err, "cannot wait for %s", spec->argv[0]);
		ended = fds[0].revents != 0;
	}
}

static int run(const struct proc_spec *spec, struct proc_result *result, struct error *err)
{
	struct proc_launcher local = { .start = child_start, .finish = child_finish };
	struct proc_launcher *launcher = spec->launcher ? spec->launcher : &local;
	AUTO(streams) ours = { { -1, -1, -1 } };
	AUTO(streams) theirs = { { -1, -1, -1 } };
	struct proc_child child = { .done_fd = -1, .pidfd = -1 };

	buf_str(&result->out);
	buf_str(&result->diagnostics);
	if (open_streams(spec, &ours, &theirs, err) < 0 ||
	    launcher->start(launcher, spec, theirs.fd, &child, err) < 0)
		return -1;
	streams_free(&theirs);
	if (pump(spec, &ours, &child, result, err) < 0) {
		launcher->finish(launcher, &child, true, &result->status, NULL);
		return -1;
	}
	return launcher->finish(launcher, &child, false, &result->status, err);
}

int proc_run(const struct proc_spec *spec, struct proc_result *result, struct error *err)
{
	int64_t began = clock_ms();
	int outcome = run(spec, result, err);

	trace_program(spec->argv, "%s%s %d, %lld ms", spec->launcher ? "confined, " : "",
		      outcome < 0 ? "given up, status" : "status", result->status,
		      (long long)(clock_ms() - began));
	return outcome;
}

void proc_result_free(struct proc_result *result)
{
	buf_free(&result->out);
	buf_free(&result->diagnostics);
}

static void become_daemon(const void *argument)
{
	const struct launch *launch = argument;

	proc_become(launch->spec, launch->stdio);
}

static void leave_daemon(const void *launch)
{
	_exit(setsid() < 0 || proc_spawn(become_daemon, launch) < 0);
}

int proc_start_daemon(const struct proc_spec *spec, const int stdio[3], struct error *err)
{
	int wait_status = 0;
	pid_t middle = proc_spawn(leave_daemon, &(struct launch){ .spec = spec, .stdio = stdio });

	trace_program(spec->argv, "started in the background");
	if (middle < 0)
		return err_sys(err, "cannot start %s", spec->argv[0]);
	if (TEMP_FAILURE_RETRY(waitpid(middle, &wait_status, 0)) < 0 || wait_status != 0)
		return err_set(err, "cannot start %s: the system refused another process",
			       spec->argv[0]);
	return 0;
}
