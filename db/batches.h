/* The rows that describe batches and their tasks. */
#pragma once

#include <time.h>

#include "db/db.h"

enum batch_state {
	BATCH_QUEUED,
	BATCH_RUNNING,
	BATCH_DONE,
	BATCH_FAILED,
	BATCH_CANCELLED,
	BATCH_STATES,
};

/* By state, and NULL-terminated. */
extern const char *const batch_state_names[];

enum { BATCH_NO_EXIT_CODE = -1 };

struct batch_task {
	int64_t id, batch_id;
	char *name;
	char *work; /* a JSON object, as on a line of a batch file */
	enum batch_state state;
	int exit_code;
	char *detail;       /* why it failed, or NULL */
	int64_t session_id; /* 0 until it has one */
	int64_t attempt;    /* from 1 */
	char *job;          /* Slurm's name for it, or NULL */
	time_t started_at, ended_at;
};

struct batch_tasks {
	struct batch_task *items;
	size_t len, cap;
};

/* Add a batch with its tasks, of which only the name and the work count. */
int db_batch_insert(struct db *db, const char *git_dir, const char *plan,
		    const struct batch_tasks *tasks, int64_t *id, struct error *err);
/* For *id 0, the latest of the repository `git_dir` or, if that is NULL, of any. *plan may be NULL.
 */
int db_batch_find(struct db *db, const char *git_dir, int64_t *id, char **plan, struct error *err);
int db_batch_delete(struct db *db, int64_t id, struct error *err);
/* How many of its tasks are in each state. */
int db_batch_count(struct db *db, int64_t id, size_t counts[BATCH_STATES], struct error *err);
/* Cancel what is queued or running. */
int db_batch_cancel(struct db *db, int64_t id, struct error *err);
/*
 * Queue what has failed or was cancelled, unless its session has landed or merged since. Without
 * `keeps_sessions`, each will get a new one.
 */
int db_batch_requeue(struct db *db, int64_t id, bool keeps_sessions, struct error *err);

/* Append a batch's tasks, in the order of its file. */
int db_batch_tasks(struct db *db, int64_t id, struct batch_tasks *tasks, struct error *err);
/* Replaces what `task` held. */
int db_batch_task_load(struct db *db, int64_t task_id, struct batch_task *task, struct error *err);
/* Mark the first queued task as running. *task_id is 0 if there is none. */
int db_batch_task_claim(struct db *db, int64_t id, int64_t *task_id, struct error *err);
int db_batch_task_set_session(struct db *db, int64_t task_id, int64_t session_id,
			      struct error *err);
/* Store its outcome, job and times, unless another process has moved it on from `before`. */
int db_batch_task_move(struct db *db, const struct batch_task *task, enum batch_state before,
		       struct error *err);

void batch_task_free(struct batch_task *task);
void batch_tasks_free(struct batch_tasks *tasks);
