#include "sessions/batch/local.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/units.h"
#include "sessions/batch/starter.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/locks.h"

enum { TICK_MS = 250, TIMED_OUT = 124, NOTES_LIMIT = 1024 * 1024, MAX_NOTES = 20 };

struct slot {
	struct batch_task task;
	struct proc_child child; /* with pid 0 once it has ended */
	int notes;               /* what that has printed */
	int supervisor;          /* a pidfd, or -1 */
	int64_t deadline;
};

struct runner {
	struct batch_driver *driver;
	struct slot *items;
	size_t len, cap;
	struct strv said;
	int64_t session_bytes; /* of the largest so far */
};

static void slot_free(struct slot *slot)
{
	if (slot->child.pid)
		proc_finish(&slot->child, true, &(int){ 0 }, NULL);
	batch_task_free(&slot->task);
	fd_close(&slot->notes);
	fd_close(&slot->supervisor);
}

static void runner_free(struct runner *runner)
{
	VEC_EACH(slot, runner)
		slot_free(slot);
	VEC_FREE(runner);
	strv_free(&runner->said);
}

static struct slot *add_slot(struct runner *runner, int64_t task_id, struct error *err)
{
	int64_t timeout = runner->driver->batch->timeout;
	struct slot *slot = VEC_PUSH(runner);

	*slot = (struct slot){ .notes = -1, .supervisor = -1, .deadline = NEVER };
	if (db_batch_task_load(&runner->driver->store->db, task_id, &slot->task, err) < 0)
		return NULL;
	/* The start is stored in whole seconds, of which the first may have only just begun. */
	if (timeout)
		slot->deadline = clock_ms() +
				 (timeout - MAX(time(NULL) - slot->task.started_at - 1, 0)) * 1000;
	return slot;
}

static int start_child(const struct store *store, struct slot *slot, struct error *err)
{
	auto_free char *id = str_format("%lld", (long long)slot->task.id);
	auto_free char *self = path_self();
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const struct proc_spec spec = { .argv = ARGV(str_or(self, "/proc/self/exe"),
						     BATCH_TASK_COMMAND, id, "--store",
						     store->root),
					.env = proc_environ(),
					.cwd = "/",
					.has_no_terminal = true };

	slot->notes = memfd_create("notes", MFD_CLOEXEC);
	if (null < 0 || slot->notes < 0)
		return err_sys(err, "cannot start a task");
	return proc_start(&spec, (const int[]){ null, slot->notes, null }, &slot->child, err);
}

/* Most are the same for every task. The session's log has them all. */
static void pass_on_notes(struct runner *runner, struct slot *slot)
{
	auto_buf notes = { 0 };
	size_t offset = 0;

	lseek(slot->notes, 0, SEEK_SET);
	fs_read_fd(slot->notes, NOTES_LIMIT, &notes, NULL);
	fd_close(&slot->notes);
	for (const char *note; (note = buf_next_record(&notes, &offset));) {
		if (runner->said.len > MAX_NOTES || strv_has(&runner->said, note))
			continue;
		strv_add(&runner->said, note);
		store_note(runner->driver->store, "%s: %s", slot->task.name,
			   runner->said.len > MAX_NOTES ? "Further notes are in the logs." : note);
	}
}

static int stop(struct store *store, const struct batch_task *task, struct error *err)
{
	AUTO(session) session = { 0 };

	if (!task->session_id || session_load(store, task->session_id, &session, NULL) < 0)
		return 0;
	return client_stop(store, &session, &(bool){ false }, err);
}

/* Its child has ended, and its run too if there was one. */
static int read_end(struct runner *runner, struct batch_task *task, struct error *err)
{
	struct store *store = runner->driver->store;
	const struct batch *batch = runner->driver->batch;
	AUTO(session) session = { 0 };

	if (!task->session_id) {
		store_recover(store, NULL);
		task->session_id = batch_find_unrecorded(store, batch, task, task->name);
		if (db_batch_task_set_session(&store->db, task->id, task->session_id, err) < 0)
			return -1;
	}
	if (!task->session_id || session_load(store, task->session_id, &session, NULL) < 0 ||
	    session.row.run != RUN_EXITED)
		return batch_task_end(store, task, BATCH_NO_EXIT_CODE,
				      "it was interrupted or stopped before its end", err);
	auto_free char *limit = session.row.limit_hit
					? str_format("it met its %s limit", session.row.limit_hit)
					: NULL;
	runner->session_bytes = MAX(runner->session_bytes, session.row.size_bytes);
	if (batch_task_end(store, task, session.row.exit_code, limit, err) < 0)
		return -1;
	if (task->state == BATCH_DONE)
		batch_remove_untouched(store, batch, &session);
	return 0;
}

static bool is_running(const struct store *store, struct slot *slot)
{
	int64_t id = slot->task.session_id;
	pid_t holder = id ? lock_holder(store, LOCK_RUN, id) : 0;

	fd_close(&slot->supervisor);
	if (holder)
		slot->supervisor = (int)syscall(SYS_pidfd_open, holder, 0);
	return id && lock_is_held(store, LOCK_RUN, id);
}

static int tend(struct runner *runner, struct slot *slot, bool *is_over, struct error *err)
{
	struct store *store = runner->driver->store;
	struct batch_task *task = &slot->task;
	int64_t attempt = task->attempt;

	if (slot->child.pid && proc_has_ended(&slot->child)) {
		proc_finish(&slot->child, false, &(int){ 0 }, NULL);
		slot->child.pid = 0;
		pass_on_notes(runner, slot);
	}
	if (db_batch_task_load(&store->db, task->id, task, err) < 0)
		return -1;
	bool is_busy = slot->child.pid || is_running(store, slot);
	if (task->state == BATCH_RUNNING && is_busy && clock_ms() >= slot->deadline) {
		auto_free char *age = units_age(runner->driver->batch->timeout);
		auto_free char *detail = str_format("it timed out after %s", age);

		if (batch_task_end(store, task, TIMED_OUT, detail, err) < 0)
			return -1;
	}
	if (task->state != BATCH_RUNNING || task->attempt != attempt) {
		/* The child may start the run even now, so it is stopped again once that has ended.
		 */
		*is_over = !slot->child.pid;
		return is_busy ? stop(store, task, err) : 0;
	}
	*is_over = !is_busy;
	return is_busy ? 0 : read_end(runner, task, err);
}

static int tend_all(struct runner *runner, struct error *err)
{
	for (size_t i = runner->len; i--;) {
		bool is_over = false;

		if (tend(runner, &runner->items[i], &is_over, err) < 0)
			return -1;
		if (is_over) {
			slot_free(&runner->items[i]);
			runner->items[i] = runner->items[--runner->len];
		}
	}
	return 0;
}

/* One that was cancelled and queued again must have ended before it starts anew. */
static bool is_winding_down(const struct runner *runner)
{
	VEC_EACH(slot, runner)
		if (slot->task.state == BATCH_QUEUED)
			return true;
	return false;
}

static int fill_slots(struct runner *runner, struct error *err)
{
	struct batch_driver *driver = runner->driver;
	int64_t jobs = driver->batch->jobs ? driver->batch->jobs : BATCH_DEFAULT_JOBS;

	error_free(&driver->obstacle);
	while (driver->starts_tasks && (int64_t)runner->len < jobs && !is_winding_down(runner) &&
	       batch_check_room(driver->store, runner->session_bytes, &driver->obstacle) == 0) {
		int64_t task_id = 0;

		if (db_batch_task_claim(&driver->store->db, driver->batch->id, &task_id, err) < 0)
			return -1;
		if (!task_id)
			break;
		struct slot *slot = add_slot(runner, task_id, err);
		if (!slot || start_child(driver->store, slot, err) < 0)
			return -1;
	}
	return 0;
}

static int take_over_running(struct runner *runner, struct error *err)
{
	AUTO(batch_tasks) tasks = { 0 };

	if (db_batch_tasks(&runner->driver->store->db, runner->driver->batch->id, &tasks, err) < 0)
		return -1;
	VEC_EACH(task, &tasks)
		if (task->state == BATCH_RUNNING && !add_slot(runner, task->id, err))
			return -1;
	return 0;
}

static bool pause_for_slots(struct runner *runner)
{
	auto_free int *fds = mem_resize(NULL, runner->len, sizeof(*fds));

	for (size_t i = 0; i < runner->len; i++)
		fds[i] = runner->items[i].child.pid ? runner->items[i].child.done_fd
						    : runner->items[i].supervisor;
	return batch_driver_pause(runner->driver, fds, runner->len, TICK_MS);
}

int batch_local_drive(struct batch_driver *driver, struct error *err)
{
	AUTO(runner) runner = { .driver = driver };
	size_t counts[BATCH_STATES];

	if (take_over_running(&runner, err) < 0)
		return -1;
	for (;;) {
		if (tend_all(&runner, err) < 0 || fill_slots(&runner, err) < 0 ||
		    batch_driver_count(driver, counts, err) < 0)
			return -1;
		if (!runner.len || driver->looks_once)
			return 0;
		if (pause_for_slots(&runner) &&
		    db_batch_cancel(&driver->store->db, driver->batch->id, err) < 0)
			return -1;
	}
}

int batch_local_cancel(struct store *store, const struct batch *batch, struct error *err)
{
	AUTO(batch_tasks) tasks = { 0 };

	if (db_batch_tasks(&store->db, batch->id, &tasks, err) < 0 ||
	    db_batch_cancel(&store->db, batch->id, err) < 0)
		return -1;
	VEC_EACH(task, &tasks)
		if (task->state == BATCH_RUNNING && stop(store, task, err) < 0)
			return -1;
	return 0;
}
