#include "sessions/batch/plan.h"

#include <string.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/str.h"
#include "base/units.h"
#include "sessions/cleanup/rm.h"
#include "sessions/work/work_summary.h"

/* A disk is nearly full below the smaller of these. */
enum { LEAST_FREE_BYTES = 1024 * 1024 * 1024, LEAST_FREE_ONE_IN = 10 };

char *batch_format(const struct batch *batch)
{
	auto_json cJSON *json = json_object();

	json_add_string(json, "checkout", batch->scope.repo.path);
	json_add_string(json, "commonDir", batch->scope.repo.common_dir);
	json_add_string(json, "gitDir", batch->scope.repo.git_dir);
	json_add_string(json, "base", batch->base);
	json_add_string(json, "commit", batch->base_commit);
	json_add(json, "flags", policy_flags_to_json(&batch->flags));
	json_add_bool(json, "noSandbox", batch->flags.no_sandbox);
	json_add_bool(json, "clone", batch->is_clone);
	if (batch->has_warmth)
		json_add_bool(json, "warm", batch->warmth == WARM_ALL);
	json_add_string(json, "folder", batch->start_folder);
	json_add_bool(json, "rm", batch->removes_untouched);
	json_add_int(json, "jobs", batch->jobs);
	json_add_int(json, "timeout", batch->timeout);
	json_add_string(json, "sharedFolder", batch->shared_folder);
	json_add_strings(json, "sbatch", &batch->sbatch);
	return json_print(json);
}

static void add_strings(const cJSON *array, struct strv *texts)
{
	const cJSON *item = NULL;

	cJSON_ArrayForEach(item, array)
		strv_add(texts, str_or(cJSON_GetStringValue(item), ""));
}

int batch_parse(const char *text, struct batch *batch, struct error *err)
{
	auto_json cJSON *json = NULL;
	bool is_warm = false;

	if (json_parse(text, strlen(text), &json, err) < 0)
		return -1;
	if (!json_get_string(json, "commit") || !json_get_object(json, "flags"))
		return err_set(err, "the batch's plan is damaged");
	auto_free char *flags = json_print(json_get(json, "flags"));
	if (policy_flags_parse(flags, strlen(flags), &batch->flags, err) < 0)
		return -1;
	batch->scope.repo.path = str_dup(json_get_string(json, "checkout"));
	batch->scope.repo.common_dir = str_dup(json_get_string(json, "commonDir"));
	batch->scope.repo.git_dir = str_dup(json_get_string(json, "gitDir"));
	batch->base = str_dup(json_get_string(json, "base"));
	batch->base_commit = str_dup(json_get_string(json, "commit"));
	json_get_bool(json, "noSandbox", &batch->flags.no_sandbox);
	json_get_bool(json, "clone", &batch->is_clone);
	batch->has_warmth = json_get_bool(json, "warm", &is_warm);
	batch->warmth = is_warm ? WARM_ALL : WARM_NONE;
	batch->start_folder = str_dup(json_get_string(json, "folder"));
	json_get_bool(json, "rm", &batch->removes_untouched);
	json_get_int(json, "jobs", &batch->jobs);
	json_get_int(json, "timeout", &batch->timeout);
	batch->shared_folder = str_dup(json_get_string(json, "sharedFolder"));
	add_strings(json_get_array(json, "sbatch"), &batch->sbatch);
	return 0;
}

int batch_load(struct store *store, int64_t id, const char *git_dir, struct batch *batch,
	       struct error *err)
{
	auto_free char *plan = NULL;

	batch->id = id;
	if (db_batch_find(&store->db, git_dir, &batch->id, &plan, err) < 0)
		return -1;
	if (plan)
		return batch_parse(plan, batch, err);
	return id ? err_set(err, "there is no batch %lld", (long long)id)
		  : err_set(err, "no batch has been run%s", git_dir ? " in this repository" : "");
}

void batch_free(struct batch *batch)
{
	scope_free(&batch->scope);
	free(batch->base);
	free(batch->base_commit);
	policy_flags_free(&batch->flags);
	free(batch->start_folder);
	free(batch->shared_folder);
	strv_free(&batch->sbatch);
	*batch = (struct batch){ 0 };
}

int batch_start_prepare(struct batch_start *start, const struct batch *batch, const char *name,
			const char *work, struct error *err)
{
	if (json_parse(work, strlen(work), &start->work, err) < 0)
		return -1;
	add_strings(json_get_array(start->work, "command"), &start->command);
	start->new.start =
		(struct start_request){ .name = name,
					.base = batch->base,
					.commit = batch->base_commit,
					.is_offline = true,
					.mode = batch->is_clone ? MODE_CLONE : MODE_WORKTREE,
					.folder = batch->start_folder,
					.warm = batch->warmth,
					.flags = &batch->flags };
	start->new.has_warmth = batch->has_warmth;
	start->new.task = (struct task){ .asked_agent = json_get_string(start->work, "agent"),
					 .program = &start->command,
					 .prompt = str_dup(json_get_string(start->work, "prompt")),
					 .headless = true,
					 .detach = true };
	return 0;
}

void batch_start_free(struct batch_start *start)
{
	new_session_free(&start->new);
	cJSON_Delete(start->work);
	strv_free(&start->command);
}

int64_t batch_find_unrecorded(struct store *store, const struct batch *batch,
			      const struct batch_task *task, const char *name)
{
	AUTO(session_rows) rows = { 0 };

	db_sessions_find(&store->db, &(struct session_filter){ .name = name }, &rows, NULL);
	VEC_EACH(row, &rows)
		if (row->state == STATE_READY && row->run == RUN_NONE && !row->agent &&
		    task->started_at && row->created_at >= task->started_at &&
		    !row->outlook.is_known && !row->size_is_stale &&
		    str_eq(row->base_commit, batch->base_commit) &&
		    str_eq(row->host_git_dir, batch->scope.repo.common_dir))
			return row->id;
	return 0;
}

int batch_task_end(struct store *store, struct batch_task *task, int exit_code, const char *detail,
		   struct error *err)
{
	enum batch_state before = task->state;

	task->state = exit_code ? BATCH_FAILED : BATCH_DONE;
	task->exit_code = exit_code;
	task->ended_at = time(NULL);
	str_set(&task->detail, detail);
	return db_batch_task_move(&store->db, task, before, err);
}

int batch_check_room(const struct store *store, int64_t bytes, struct error *err)
{
	struct statvfs disk;

	if (statvfs(store->root, &disk) < 0)
		return err_sys(err, "cannot examine the disk of '%s'", store->root);
	int64_t free_bytes = (int64_t)(disk.f_bavail * disk.f_frsize);
	int64_t total = (int64_t)(disk.f_blocks * disk.f_frsize);
	if (free_bytes - bytes >= MIN(total / LEAST_FREE_ONE_IN, (int64_t)LEAST_FREE_BYTES))
		return 0;
	auto_free char *left = units_size(free_bytes);
	return err_set(err, "the disk is nearly full, with %s free", left);
}

void batch_remove_untouched(struct store *store, const struct batch *batch, struct session *session)
{
	AUTO(work_summary) work = { 0 };
	AUTO(drops) dropped = { 0 };
	auto_error failure = { 0 };

	if (batch->removes_untouched &&
	    (work_summary_take(store, session, false, &work, &failure) < 0 ||
	     (work.untouched && unused_remove(store, session, &dropped, &failure) < 0)))
		store_note(store, "Session '%s' stays: %s", session->row.name, failure.message);
}
