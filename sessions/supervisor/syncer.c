#include "sessions/supervisor/syncer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"
#include "sessions/work/sync.h"

enum {
	/* One git command changes several files: let it finish. */
	URGENT_DELAY_MS = 100,
	RELAXED_DELAY_MS = 1000,
	/* After a failure or a hold, and where changes cannot be watched. */
	RETRY_DELAY_MS = 3000,
	REPORT_LIMIT = 64 * 1024,
};

void syncer_open(struct syncer *syncer, const struct store *store, const struct session *session)
{
	*syncer = (struct syncer){ .store = store, .session = session, .due = NEVER, .report = -1 };
	watch_open(&syncer->watch);
}

/* Never later than already planned, so that constant activity cannot put a round off. */
static void schedule(struct syncer *syncer, int64_t delay)
{
	int64_t when = clock_ms() + delay;

	if (when < syncer->due)
		syncer->due = when;
}

static void take_news(struct syncer *syncer, enum watch_news news)
{
	if (news != WATCH_QUIET)
		schedule(syncer, news == WATCH_URGENT ? URGENT_DELAY_MS : RELAXED_DELAY_MS);
}

/* Watching comes first: what changes from here on is either seen by this round or reported. */
static void begin_round(struct syncer *syncer)
{
	watch_refresh(&syncer->watch, syncer->session);
	syncer->due = NEVER;
	syncer->started++;
}

static void set_problem(struct syncer *syncer, const char *problem)
{
	if (problem && !str_eq(problem, syncer->problem))
		trace_problem(problem);
	str_set(&syncer->problem, problem);
}

static void end_round(struct syncer *syncer, const char *problem)
{
	auto_free char *hold = session_sync_hold(syncer->session);

	set_problem(syncer, problem);
	syncer->finished = syncer->started;
	take_news(syncer, watch_refresh(&syncer->watch, syncer->session));
	if (problem || hold || syncer->watch.is_blind)
		schedule(syncer, RETRY_DELAY_MS);
}

/* A copy of a client's socket or of the sandbox's would hide the supervisor's death. */
static void close_all_but(int one, int other)
{
	unsigned low = (unsigned)(one < other ? one : other);
	unsigned high = (unsigned)(one < other ? other : one);

	close_range(STDERR_FILENO + 1, low - 1, 0);
	close_range(low + 1, high - 1, 0);
	close_range(high + 1, UINT_MAX, 0);
}

/* Leaves by _exit, since the database connection is the parent's. */
static _Noreturn void work(const struct syncer *syncer, int report)
{
	struct error err = { 0 };
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	close_all_but(report, syncer->store->locks_fd);
	if (session_sync(syncer->store, syncer->session, &err) == 0)
		_exit(0);
	fs_write_fd(report, err.message, strlen(err.message));
	_exit(1);
}

static int start_worker(struct syncer *syncer, struct error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	auto_close int ours = ends[0];
	auto_close int theirs = ends[1];
	pid_t worker = fork();
	if (worker < 0)
		return err_sys(err, "cannot start a process");
	if (worker == 0)
		work(syncer, theirs);
	syncer->worker = worker;
	syncer->report = fd_steal(&ours);
	return 0;
}

int64_t syncer_deadline(const struct syncer *syncer)
{
	return syncer->worker ? NEVER : syncer->due;
}

void syncer_tick(struct syncer *syncer)
{
	auto_error err = { 0 };

	if (syncer_deadline(syncer) > clock_ms())
		return;
	begin_round(syncer);
	if (start_worker(syncer, &err) < 0)
		end_round(syncer, err.message);
}

void syncer_on_watch(struct syncer *syncer)
{
	take_news(syncer, watch_read(&syncer->watch));
}

void syncer_on_report(struct syncer *syncer)
{
	auto_buf report = { 0 };
	int status = 0;

	fs_read_fd(syncer->report, REPORT_LIMIT, &report, NULL);
	fd_close(&syncer->report);
	TEMP_FAILURE_RETRY(waitpid(syncer->worker, &status, 0));
	syncer->worker = 0;
	end_round(syncer,
		  status ? str_or(report.data, "the process that did it was killed") : NULL);
}

void syncer_sync_first(struct syncer *syncer)
{
	auto_error err = { 0 };

	begin_round(syncer);
	bool failed = session_sync(syncer->store, syncer->session, &err) < 0;
	end_round(syncer, failed ? err.message : NULL);
}

void syncer_sync_last(struct syncer *syncer)
{
	auto_error err = { 0 };

	if (syncer->worker)
		syncer_on_report(syncer);
	bool failed = session_sync(syncer->store, syncer->session, &err) < 0;
	set_problem(syncer, failed ? err.message : NULL);
}

int64_t syncer_request(struct syncer *syncer)
{
	schedule(syncer, 0);
	return syncer->started + 1;
}

void syncer_free(struct syncer *syncer)
{
	if (!syncer->store)
		return;
	watch_free(&syncer->watch);
	fd_close(&syncer->report);
	free(syncer->problem);
	*syncer = (struct syncer){ 0 };
}
