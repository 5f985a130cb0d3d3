#include "sessions/batch/starter.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/batch/plan.h"
#include "sessions/run/setup.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/log.h"

enum { NOT_STARTED = 125 };

/* Standard error is the session's log, once there is one. */
static void pass_on(const char *note)
{
	if (str_starts(note, CLIENT_IN_BACKGROUND))
		return;
	fs_write_fd(STDOUT_FILENO, note, strlen(note) + 1);
	dprintf(STDERR_FILENO, "%s\n", note);
}

static void begin_log(const struct session *session)
{
	auto_close int log = log_open_for_appending(session);
	auto_buf notes = { 0 };
	size_t offset = 0;

	if (log < 0 || dup2(log, STDERR_FILENO) < 0 || lseek(STDOUT_FILENO, 0, SEEK_SET) < 0)
		return;
	fs_read_fd(STDOUT_FILENO, LOG_FILE_BYTES, &notes, NULL);
	for (const char *note; (note = buf_next_record(&notes, &offset));)
		dprintf(STDERR_FILENO, "%s\n", note);
}

static bool is_still_wanted(struct store *store, const struct batch_task *task)
{
	AUTO(batch_task) now = { 0 };

	return db_batch_task_load(&store->db, task->id, &now, NULL) == 0 &&
	       now.state == BATCH_RUNNING && now.attempt == task->attempt;
}

/* A task that is tried again goes on in the session that it has, so that nothing there is lost. */
static int provide_session(struct store *store, const struct batch *batch,
			   const struct batch_task *task, struct new_session *new,
			   struct error *err)
{
	struct session *session = &new->session;

	if (!task->session_id || session_load(store, task->session_id, session, NULL) < 0 ||
	    !session_is_present(&session->row)) {
		session_free(session);
		if (new_session_create(store, &batch->scope, new, err) < 0 ||
		    db_batch_task_set_session(&store->db, task->id, session->row.id, err) < 0)
			return -1;
		return task_assign(&new->task, store, session, err);
	}
	if (lock_is_held(store, LOCK_RUN, session->row.id))
		return err_set(err, "something else runs in its session");
	if (db_session_set_run(&store->db, session->row.id, RUN_NONE, 0, err) < 0)
		return -1;
	return task_prepare(&new->task, store, session, err);
}

static int start(struct store *store, const struct batch_task *task, struct error *err)
{
	AUTO(batch_start) start = { 0 };
	AUTO(batch) batch = { 0 };
	struct new_session *new = &start.new;

	if (batch_load(store, task->batch_id, NULL, &batch, err) < 0 ||
	    batch_start_prepare(&start, &batch, task->name, task->work, err) < 0 ||
	    provide_session(store, &batch, task, new, err) < 0)
		return -1;
	begin_log(&new->session);
	if (is_still_wanted(store, task) && setup_run_all(store, &new->session, err) < 0)
		return -1;
	if (!is_still_wanted(store, task))
		return 0;
	return task_start(&new->task, store, &new->session, &(struct client_result){ 0 }, err);
}

int batch_starter_run(const char *store_root, int64_t task_id, struct error *err)
{
	AUTO(store) store = { .notify = pass_on };
	AUTO(batch_task) task = { 0 };
	auto_error failure = { 0 };

	if (store_open(&store, store_root, err) < 0 ||
	    db_batch_task_load(&store.db, task_id, &task, err) < 0)
		return -1;
	if (task.state != BATCH_RUNNING || start(&store, &task, &failure) == 0)
		return 0;
	return batch_task_end(&store, &task, NOT_STARTED, failure.message, err);
}
