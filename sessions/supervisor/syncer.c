#include "sessions/supervisor/syncer.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/trace.h"
#include "sessions/work/sync.h"

enum {
	EVENTS = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO | IN_ONLYDIR | IN_DONT_FOLLOW,
	CHUNK = 16 * 1024,
};

static void watch_open(struct watch *watch)
{
	*watch = (struct watch){ .fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK) };
}

/* Returns its watch number, which is the same as before if it was watched already, or -1. */
static int add_folder(struct watch *watch, const char *path)
{
	int number = inotify_add_watch(watch->fd, path, EVENTS);

	if (number < 0 && errno != ENOENT && errno != ENOTDIR)
		watch->is_blind = true;
	if (number > watch->newest)
		watch->newest = number;
	return number;
}

/* Watch the folders that matter now. What is new among them may have changed unseen. */
static enum watch_news watch_refresh(struct watch *watch, const struct session *session)
{
	auto_strv urgent = { 0 };
	auto_strv relaxed = { 0 };
	int known = watch->newest;

	session_sync_paths(session, &urgent, &relaxed);
	watch->is_blind = false;
	watch->relaxed.len = 0;
	VEC_EACH(path, &urgent)
		add_folder(watch, *path);
	VEC_EACH(path, &relaxed)
		if (!strv_has(&urgent, *path))
			*VEC_PUSH(&watch->relaxed) = add_folder(watch, *path);
	return watch->newest > known ? WATCH_URGENT : WATCH_QUIET;
}

static enum watch_news classify(const struct watch *watch, const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW)
		return WATCH_URGENT;
	/* Git renames a lock file into place if it has changed anything. */
	if (!event->len || str_ends(event->name, ".lock"))
		return WATCH_QUIET;
	VEC_EACH(number, &watch->relaxed)
		if (*number == event->wd)
			return WATCH_RELAXED;
	return WATCH_URGENT;
}

static enum watch_news watch_read(const struct watch *watch)
{
	char chunk[CHUNK] __attribute__((aligned(__alignof__(struct inotify_event))));
	ssize_t got = read(watch->fd, chunk, sizeof(chunk));
	enum watch_news most = WATCH_QUIET;

	for (ssize_t at = 0; at < got;) {
		const struct inotify_event *event = (const void *)(chunk + at);
		enum watch_news news = classify(watch, event);

		most = news > most ? news : most;
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return most;
}

void watch_free(struct watch *watch)
{
	fd_close(&watch->fd);
	free(watch->relaxed.items);
	*watch = (struct watch){ .fd = -1 };
}

enum {
	/* One git command changes several files: let it finish. */
	URGENT_DELAY_MS = 100,
	FIRST_DELAY_MS = 250,
	RELAXED_DELAY_MS = 1000,
	/* After a failure or a hold, and where changes cannot be watched. */
	RETRY_DELAY_MS = 3000,
	REPORT_LIMIT = 64 * 1024,
};

void syncer_open(struct syncer *syncer, const struct store *store, const struct session *session)
{
	*syncer = (struct syncer){
		.store = store, .session = session, .due = clock_ms() + FIRST_DELAY_MS, .report = -1
	};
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

void syncer_sync_here(struct syncer *syncer)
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
