#include "sessions/batch/collector.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/batch/result.h"
#include "sessions/batch/shared_folder.h"
#include "sessions/batch/slurm.h"

enum {
	/* The pause is a share of the time waited so far, so that a long batch asks Slurm seldom.
	 */
	LEAST_PAUSE_MS = 500,
	MOST_PAUSE_MS = 30 * 1000,
	PAUSE_ONE_IN = 20,
	JOB_LOG_LIMIT = 1024 * 1024,
};

/* One look at the batch. Slurm is asked first, so a job that has ended has its result listed. */
struct look {
	struct batch_driver *driver;
	struct batch_tasks tasks;
	struct strv jobs;
	bool knows_jobs;
	int results;
	struct strv names; /* sorted: of what is in that folder */
	bool awaits_jobs;
	bool needs_folder; /* something there is of use to a job, a retry or a person */
};

static void look_free(struct look *look)
{
	batch_tasks_free(&look->tasks);
	strv_free(&look->jobs);
	fd_close(&look->results);
	strv_free(&look->names);
}

static bool is_name_free(struct store *store, const struct batch *batch, const char *name)
{
	AUTO(session_rows) rows = { 0 };

	db_sessions_find(&store->db, &(struct session_filter){ .name = name }, &rows, NULL);
	VEC_EACH(row, &rows)
		if (session_is_present(row) &&
		    str_eq(row->host_git_dir, batch->scope.repo.common_dir))
			return false;
	return true;
}

/* An earlier attempt may have the task's name, and keeps it. */
static int provide_session(struct store *store, const struct batch *batch, struct batch_task *task,
			   struct batch_start *start, struct error *err)
{
	enum { ROOM_FOR_NUMBER = 8 };
	auto_free char *name = str_dup(task->name);
	struct new_session *new = &start->new;

	for (int number = 2; !task->session_id && !is_name_free(store, batch, name); number++) {
		task->session_id = batch_find_unrecorded(store, batch, task, name);
		str_take(&name, str_format("%.*s-%d", SESSION_NAME_MAX - ROOM_FOR_NUMBER,
					   task->name, number));
	}
	if (batch_start_prepare(start, batch, name, task->work, err) < 0)
		return -1;
	new->no_run = true;
	AUTO(config) config = { 0 };
	if (task->session_id ? session_load(store, task->session_id, &new->session, err) < 0 ||
				       config_load(&config, err) < 0 ||
				       task_choose(&new->task, &config, err) < 0
			     : new_session_create(store, &batch->scope, new, err) < 0)
		return -1;
	task->session_id = new->session.row.id;
	if (db_batch_task_set_session(&store->db, task->id, task->session_id, err) < 0)
		return -1;
	return new->session.row.agent ? 0 : task_assign(&new->task, store, &new->session, err);
}

static int set_state(struct store *store, struct batch_task *task, enum batch_state state,
		     struct error *err)
{
	enum batch_state before = task->state;

	task->state = state;
	task->started_at =
		state == BATCH_QUEUED ? 0 : (task->started_at ? task->started_at : time(NULL));
	return state == before ? 0 : db_batch_task_move(&store->db, task, before, err);
}

static int reject(struct look *look, struct batch_task *task, const char *name, const char *cause,
		  struct error *err)
{
	auto_free char *aside = str_format("%s.rejected", name);
	auto_free char *detail =
		str_format("its result cannot be taken in: %s. It is in '%s/" SHARED_RESULTS "/%s'",
			   cause, look->driver->batch->shared_folder, aside);

	if (batch_task_end(look->driver->store, task, BATCH_NO_EXIT_CODE, detail, err) < 0)
		return -1;
	return renameat(look->results, name, look->results, aside) < 0
		       ? err_sys(err, "cannot rename the result '%s'", name)
		       : 0;
}

/* A result goes only after its task has ended with a session, which tells that it is taken in. */
static int take_in(struct look *look, struct batch_task *task, const char *name, struct error *err)
{
	struct batch_driver *driver = look->driver;
	struct store *store = driver->store;
	auto_error fault = { 0 };
	auto_close int dir = fs_open_beneath(look->results, name, O_DIRECTORY, &fault);
	AUTO(batch_start) start = { 0 };
	AUTO(result) result = { 0 };

	if (task->session_id &&
	    (task->state == BATCH_DONE || task->exit_code != BATCH_NO_EXIT_CODE))
		return erase(look->results, name, err);
	if (dir < 0 || result_open(&result, dir, &fault) < 0)
		return reject(look, task, name, fault.message, err);
	if (set_state(store, task, BATCH_RUNNING, err) < 0)
		return -1;
	if (result.has_work) {
		if (driver->obstacle.message ||
		    batch_check_room(store, result.bytes, &driver->obstacle) < 0 ||
		    provide_session(store, driver->batch, task, &start, &driver->obstacle) < 0)
			return 0;
		if (result_apply(&result, store, &start.new.session, &fault) < 0)
			return batch_check_room(store, 0, &driver->obstacle) < 0
				       ? 0
				       : reject(look, task, name, fault.message, err);
	}
	task->started_at = time(NULL) - result.seconds;
	if (batch_task_end(store, task, result.exit_code, result.detail, err) < 0)
		return -1;
	if (task->state == BATCH_DONE)
		batch_remove_untouched(store, driver->batch, &start.new.session);
	return erase(look->results, name, err);
}

static char *explain_loss(const struct look *look, const struct batch_task *task, const char *name,
			  const char *state)
{
	auto_free char *log =
		str_format("%s/" SHARED_LOGS "/%s", look->driver->batch->shared_folder, task->job);
	auto_free char *partial = str_format("%s.", name);
	const char *left = "no result";
	auto_buf printed = { 0 };

	VEC_EACH(other, &look->names)
		if (str_starts(*other, partial))
			left = "a half-written result";
	fs_read(AT_FDCWD, log, JOB_LOG_LIMIT, &printed, NULL);
	const char *text = str_trim(buf_str(&printed));
	const char *last = strrchr(text, '\n');
	return str_format("job %s %s%s, and left %s%s%s", task->job,
			  state ? "ended as " : "is no longer known to Slurm", str_or(state, ""),
			  left, *text ? ". Its log ends: " : "", last ? last + 1 : text);
}

static int follow_job(struct look *look, struct batch_task *task, const char *name,
		      struct error *err)
{
	const char *state = slurm_state(&look->jobs, task->job);
	struct store *store = look->driver->store;

	if (!look->knows_jobs ||
	    (state &&
	     !str_in(state, ARGV("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL",
				 "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE", "PREEMPTED")))) {
		bool waits = !state || str_eq(state, "PENDING") || str_starts(state, "REQUEUE");

		look->awaits_jobs = true;
		return look->knows_jobs
			       ? set_state(store, task, waits ? BATCH_QUEUED : BATCH_RUNNING, err)
			       : 0;
	}
	auto_free char *detail = explain_loss(look, task, name, state);
	if (!str_eq(state, "CANCELLED"))
		return batch_task_end(store, task, BATCH_NO_EXIT_CODE, detail, err);
	task->ended_at = time(NULL);
	str_set(&task->detail, detail);
	return set_state(store, task, BATCH_CANCELLED, err);
}

static int see_to(struct look *look, struct batch_task *task, struct error *err)
{
	auto_free char *name = shared_result_name(task);
	bool is_open = task->state == BATCH_QUEUED || task->state == BATCH_RUNNING;
	size_t counts[BATCH_STATES];

	if (strv_search(&look->names, name)) {
		if (take_in(look, task, name, err) < 0 ||
		    batch_driver_count(look->driver, counts, err) < 0)
			return -1;
	} else if (is_open && task->job && follow_job(look, task, name, err) < 0) {
		return -1;
	}
	look->needs_folder |=
		task->state != BATCH_DONE && (!task->session_id || task->exit_code < 0);
	return 0;
}

static bool has_open_jobs(const struct batch_tasks *tasks)
{
	VEC_EACH(task, tasks)
		if (task->job && (task->state == BATCH_QUEUED || task->state == BATCH_RUNNING))
			return true;
	return false;
}

static int look_once(struct look *look, char **complaint, struct error *err)
{
	struct batch_driver *driver = look->driver;
	const struct batch *batch = driver->batch;
	auto_free char *results = path_join(batch->shared_folder, SHARED_RESULTS);
	auto_error unanswered = { 0 };

	error_free(&driver->obstacle);
	if ((driver->starts_tasks && slurm_submit(driver->store, batch, err) < 0) ||
	    db_batch_tasks(&driver->store->db, batch->id, &look->tasks, err) < 0)
		return -1;
	look->knows_jobs =
		!has_open_jobs(&look->tasks) || slurm_list(batch, &look->jobs, &unanswered) == 0;
	if (!look->knows_jobs && !str_eq(*complaint, unanswered.message))
		store_note(driver->store, "%s", unanswered.message);
	str_set(complaint, unanswered.message);
	/* If it is only out of reach for now, no task must be taken for lost. */
	look->results = fs_open_dir(AT_FDCWD, results, err);
	if (look->results < 0 && has_open_jobs(&look->tasks))
		return -1;
	error_free(err);
	if (look->results >= 0 && fs_list(look->results, &look->names, err) < 0)
		return -1;
	strv_sort(&look->names);
	VEC_EACH(task, &look->tasks)
		if (see_to(look, task, err) < 0)
			return -1;
	return 0;
}

int batch_collector_drive(struct batch_driver *driver, struct error *err)
{
	auto_free char *complaint = NULL;
	int64_t began = clock_ms();
	size_t counts[BATCH_STATES];

	for (;;) {
		AUTO(look) look = { .driver = driver, .results = -1 };

		if (look_once(&look, &complaint, err) < 0 ||
		    batch_driver_count(driver, counts, err) < 0)
			return -1;
		fd_close(&look.results);
		if (!look.needs_folder)
			return erase(AT_FDCWD, driver->batch->shared_folder, err);
		if (!look.awaits_jobs || driver->looks_once)
			return 0;
		int64_t pause = MIN(MAX((clock_ms() - began) / PAUSE_ONE_IN, LEAST_PAUSE_MS),
				    MOST_PAUSE_MS);
		if (batch_driver_pause(driver, NULL, 0, (int)pause) &&
		    (slurm_cancel(driver->batch, err) < 0 ||
		     db_batch_cancel(&driver->store->db, driver->batch->id, err) < 0))
			return -1;
	}
}
