#include "db/batches.h"

#include "base/str.h"
#include "db/query.h"

const char *const batch_state_names[] = {
	[BATCH_QUEUED] = "queued", [BATCH_RUNNING] = "running",     [BATCH_DONE] = "done",
	[BATCH_FAILED] = "failed", [BATCH_CANCELLED] = "cancelled", NULL,
};

#define SELECT_TASKS                                                                               \
	"SELECT id, batch_id, name, work, state, coalesce(exit_code, -1), detail, session_id,"     \
	" attempt, job, started_at, ended_at FROM batch_tasks"

static int insert(struct db *db, const char *git_dir, const char *plan,
		  const struct batch_tasks *tasks, int64_t *id, struct error *err)
{
	if (query_run(db, "INSERT INTO batches (git_dir, plan) VALUES (?, ?)",
		      VALUES(TEXT(git_dir), TEXT(plan)), err) < 0)
		return -1;
	*id = sqlite3_last_insert_rowid(db->handle);
	VEC_EACH(task, tasks)
		if (query_run(db, "INSERT INTO batch_tasks (batch_id, name, work) VALUES (?, ?, ?)",
			      VALUES(INT(*id), TEXT(task->name), TEXT(task->work)), err) < 0)
			return -1;
	return 0;
}

int db_batch_insert(struct db *db, const char *git_dir, const char *plan,
		    const struct batch_tasks *tasks, int64_t *id, struct error *err)
{
	return db_begin(db, err) < 0 ? -1
				     : db_end(db, insert(db, git_dir, plan, tasks, id, err), err);
}

int db_batch_find(struct db *db, const char *git_dir, int64_t *id, char **plan, struct error *err)
{
	AUTO(query) query = { 0 };

	if (query_start(&query, db,
			"SELECT id, plan FROM batches WHERE id = ?1 OR (?1 = 0 AND"
			" (?2 IS NULL OR git_dir = ?2)) ORDER BY id DESC LIMIT 1",
			VALUES(INT(*id), TEXT(git_dir)), err) < 0)
		return -1;
	int found = query_step(&query, err);
	if (found > 0) {
		*id = query_int(&query);
		*plan = query_text(&query);
	}
	return found < 0 ? -1 : 0;
}

int db_batch_delete(struct db *db, int64_t id, struct error *err)
{
	return query_run(db, "DELETE FROM batches WHERE id = ?", VALUES(INT(id)), err);
}

/* The column's check admits no other word. */
static enum batch_state read_state(struct query *query)
{
	auto_free char *word = query_text(query);
	enum batch_state state = BATCH_QUEUED;

	while (state < BATCH_CANCELLED && !str_eq(word, batch_state_names[state]))
		state++;
	return state;
}

int db_batch_count(struct db *db, int64_t id, size_t counts[BATCH_STATES], struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	for (enum batch_state state = 0; state < BATCH_STATES; state++)
		counts[state] = 0;
	if (query_start(&query, db,
			"SELECT state, count(*) FROM batch_tasks WHERE batch_id = ? GROUP BY state",
			VALUES(INT(id)), err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0) {
		enum batch_state state = read_state(&query);

		counts[state] = (size_t)query_int(&query);
	}
	return more;
}

int db_batch_cancel(struct db *db, int64_t id, struct error *err)
{
	return query_run(db,
			 "UPDATE batch_tasks SET state = 'cancelled', ended_at = ?"
			 " WHERE batch_id = ? AND state IN ('queued', 'running')",
			 VALUES(INT(time(NULL)), INT(id)), err);
}

int db_batch_requeue(struct db *db, int64_t id, bool keeps_sessions, struct error *err)
{
	if (query_run(db,
		      "UPDATE batch_tasks SET state = 'done', detail = 'its session has landed or "
		      "merged'"
		      " WHERE batch_id = ? AND state IN ('failed', 'cancelled') AND session_id IN"
		      " (SELECT id FROM sessions WHERE removal_reason IN ('landed', 'merged'))",
		      VALUES(INT(id)), err) < 0)
		return -1;
	return query_run(db,
			 "UPDATE batch_tasks SET state = 'queued', exit_code = NULL, detail = NULL,"
			 " job = NULL, started_at = NULL, ended_at = NULL, attempt = attempt + 1,"
			 " session_id = iif(?, session_id, NULL)"
			 " WHERE batch_id = ? AND state IN ('failed', 'cancelled')",
			 VALUES(INT(keeps_sessions), INT(id)), err);
}

static void read_task(struct query *query, struct batch_task *task)
{
	task->id = query_int(query);
	task->batch_id = query_int(query);
	task->name = query_text(query);
	task->work = query_text(query);
	task->state = read_state(query);
	task->exit_code = (int)query_int(query);
	task->detail = query_text(query);
	task->session_id = query_int(query);
	task->attempt = query_int(query);
	task->job = query_text(query);
	task->started_at = query_int(query);
	task->ended_at = query_int(query);
}

int db_batch_tasks(struct db *db, int64_t id, struct batch_tasks *tasks, struct error *err)
{
	AUTO(query) query = { 0 };
	int more = 0;

	if (query_start(&query, db, SELECT_TASKS " WHERE batch_id = ? ORDER BY id", VALUES(INT(id)),
			err) < 0)
		return -1;
	while ((more = query_step(&query, err)) > 0)
		read_task(&query, VEC_PUSH(tasks));
	return more;
}

int db_batch_task_load(struct db *db, int64_t task_id, struct batch_task *task, struct error *err)
{
	AUTO(query) query = { 0 };

	if (query_start(&query, db, SELECT_TASKS " WHERE id = ?", VALUES(INT(task_id)), err) < 0)
		return -1;
	int found = query_step(&query, err);
	if (found <= 0)
		return found < 0 ? -1 : err_set(err, "there is no task %lld", (long long)task_id);
	batch_task_free(task);
	read_task(&query, task);
	return 0;
}

static int claim(struct db *db, int64_t id, int64_t *task_id, struct error *err)
{
	if (query_number(db,
			 "SELECT min(id) FROM batch_tasks WHERE batch_id = ? AND state = 'queued'",
			 VALUES(INT(id)), task_id, err) < 0)
		return -1;
	return query_run(db,
			 "UPDATE batch_tasks SET state = 'running', started_at = ? WHERE id = ?",
			 VALUES(INT(time(NULL)), INT(*task_id)), err);
}

int db_batch_task_claim(struct db *db, int64_t id, int64_t *task_id, struct error *err)
{
	return db_begin(db, err) < 0 ? -1 : db_end(db, claim(db, id, task_id, err), err);
}

int db_batch_task_set_session(struct db *db, int64_t task_id, int64_t session_id, struct error *err)
{
	return query_run(db, "UPDATE batch_tasks SET session_id = ? WHERE id = ?",
			 VALUES(INT(session_id), INT(task_id)), err);
}

int db_batch_task_move(struct db *db, const struct batch_task *task, enum batch_state before,
		       struct error *err)
{
	return query_run(db,
			 "UPDATE batch_tasks SET state = ?, exit_code = nullif(?, -1), detail = ?,"
			 " job = ?, started_at = ?, ended_at = ?"
			 " WHERE id = ? AND attempt = ? AND state = ?",
			 VALUES(TEXT(batch_state_names[task->state]), INT(task->exit_code),
				TEXT(task->detail), TEXT(task->job), INT(task->started_at),
				INT(task->ended_at), INT(task->id), INT(task->attempt),
				TEXT(batch_state_names[before])),
			 err);
}

void batch_task_free(struct batch_task *task)
{
	free(task->name);
	free(task->work);
	free(task->detail);
	free(task->job);
	*task = (struct batch_task){ 0 };
}

void batch_tasks_free(struct batch_tasks *tasks)
{
	VEC_EACH(task, tasks)
		batch_task_free(task);
	VEC_FREE(tasks);
}
