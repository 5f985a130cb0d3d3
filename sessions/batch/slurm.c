#include "sessions/batch/slurm.h"

#include <string.h>
#include <sys/param.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/batch/node.h"
#include "sessions/batch/shared_folder.h"
#include "sessions/config/settings.h"

/* Beyond a task's timeout, which the job enforces itself: for making its tree and writing back. */
enum { SPARE_MINUTES = 10, MIB = 1024 * 1024 };

static int call(const char *const *argv, const struct buf *input, struct buf *out,
		struct error *err)
{
	const struct proc_spec spec = { .argv = argv, .env = proc_environ(), .input = input };
	auto_free char *found = path_find_program(NULL, *argv);
	AUTO(proc_result) result = { 0 };

	if (!found)
		return err_set(err, "Slurm's %s is not installed on this machine", *argv);
	if (proc_run(&spec, &result, err) < 0)
		return -1;
	if (result.status)
		return err_set(err, "%s failed: %s", *argv, str_trim(buf_str(&result.diagnostics)));
	buf_add(out, buf_str(&result.out), result.out.len);
	return 0;
}

static int read_array_limit(int64_t *limit, struct error *err)
{
	auto_buf out = { 0 };

	if (call(ARGV("scontrol", "show", "config"), NULL, &out, err) < 0)
		return -1;
	const char *line = strstr(buf_str(&out), "\nMaxArraySize ");
	const char *value = line ? strchr(line, '=') : NULL;
	*limit = value ? strtoll(value + 1, NULL, 10) : 0;
	const char *tasks = strstr(out.data, "max_array_tasks=");
	if (tasks)
		*limit = MIN(*limit, strtoll(strchr(tasks, '=') + 1, NULL, 10));
	return *limit > 0 ? 0 : err_set(err, "this cluster allows no job arrays");
}

static int add_options(const struct store *store, const struct batch *batch, struct strv *argv,
		       struct error *err)
{
	AUTO(config) config = { 0 };

	if (settings_load(store, batch->scope.repo.path, &batch->flags, &config, err) < 0)
		return -1;
	int64_t memory = config.sandbox.limits[LIMIT_MEMORY].amount;
	int64_t cpus = config.sandbox.limits[LIMIT_CPUS].amount;
	strv_add_all(argv, ARGV("sbatch", "--requeue", "--export=ALL"));
	if (batch->timeout)
		strv_format(argv, "--time=%lld",
			    (long long)howmany(batch->timeout, 60) + SPARE_MINUTES);
	strv_add_all(argv, strv_argv(&batch->sbatch));
	/* After the user's own, which must not lift a limit or lose the jobs. */
	if (memory)
		strv_format(argv, "--mem=%lldM", (long long)howmany(memory, MIB));
	if (cpus)
		strv_format(argv, "--cpus-per-task=%lld", (long long)howmany(cpus, LIMIT_ONE_CPU));
	strv_format(argv, "--job-name=%s", path_basename(batch->shared_folder));
	strv_format(argv, "--chdir=%s", batch->shared_folder);
	strv_add_all(argv, ARGV("--parsable", "--output=" SHARED_LOGS "/%A_%a"));
	return 0;
}

static int write_task(const struct batch *batch, const char *round, size_t index,
		      const struct batch_task *task, struct error *err)
{
	auto_free char *path =
		str_format("%s/" SHARED_TASKS "/%s-%zu", batch->shared_folder, round, index);
	auto_free char *result = shared_result_name(task);
	auto_strv records = { 0 };

	strv_add_all(&records, ARGV(result, task->name, task->work));
	return fs_save_list(AT_FDCWD, path, &records, err);
}

static int record_jobs(struct db *db, const struct batch_tasks *part, const char *job,
		       struct error *err)
{
	VEC_EACH(task, part) {
		str_take(&task->job, str_format("%s_%td", job, task - part->items));
		if (db_batch_task_move(db, task, BATCH_QUEUED, err) < 0)
			return -1;
	}
	return 0;
}

/* *job is the array before this one, which --jobs makes it wait for, and then this one. */
static int submit_array(struct store *store, const struct batch *batch, const struct strv *options,
			const struct batch_tasks *part, char **job, struct error *err)
{
	auto_free char *round = shared_result_name(part->items);
	auto_free char *program = path_join(batch->shared_folder, SHARED_PROGRAM);
	auto_free char *quoted_program = text_shell_word(program);
	auto_free char *quoted_folder = text_shell_word(batch->shared_folder);
	auto_free char *throttle =
		batch->jobs ? str_format("%%%lld", (long long)batch->jobs) : NULL;
	auto_strv argv = { 0 };
	auto_buf script = { 0 };
	auto_buf out = { 0 };

	for (size_t i = 0; i < part->len; i++)
		if (write_task(batch, round, i, &part->items[i], err) < 0)
			return -1;
	strv_add_all(&argv, strv_argv(options));
	strv_format(&argv, "--array=0-%zu%s", part->len - 1, str_or(throttle, ""));
	if (throttle && *job)
		strv_format(&argv, "--dependency=afterany:%s", *job);
	buf_format(&script, "#!/bin/sh\nexec %s " BATCH_NODE_COMMAND " %s %s\n", quoted_program,
		   quoted_folder, round);
	if (call(strv_argv(&argv), &script, &out, err) < 0)
		return -1;
	str_take(job, str_ndup(buf_str(&out), strspn(buf_str(&out), "0123456789")));
	if (!**job)
		return err_set(err, "sbatch gave no job id");
	return db_begin(&store->db, err) < 0
		       ? -1
		       : db_end(&store->db, record_jobs(&store->db, part, *job, err), err);
}

int slurm_submit(struct store *store, const struct batch *batch, struct error *err)
{
	AUTO(batch_tasks) waiting = { 0 };
	AUTO(batch_tasks) all = { 0 };
	auto_free char *job = NULL;
	auto_strv options = { 0 };
	int64_t limit = 0;

	if (db_batch_tasks(&store->db, batch->id, &all, err) < 0)
		return -1;
	VEC_EACH(task, &all) {
		if (task->state != BATCH_QUEUED || task->job)
			continue;
		*VEC_PUSH(&waiting) = *task;
		*task = (struct batch_task){ 0 };
	}
	if (!waiting.len)
		return 0;
	if (read_array_limit(&limit, err) < 0 || add_options(store, batch, &options, err) < 0 ||
	    shared_folder_fill(store, batch, err) < 0)
		return -1;
	for (size_t first = 0; first < waiting.len; first += (size_t)limit) {
		const struct batch_tasks part = { .items = waiting.items + first,
						  .len = MIN(waiting.len - first, (size_t)limit) };

		if (submit_array(store, batch, &options, &part, &job, err) < 0)
			return -1;
	}
	return 0;
}

int slurm_cancel(const struct batch *batch, struct error *err)
{
	auto_free char *name = str_format("--name=%s", path_basename(batch->shared_folder));
	auto_buf out = { 0 };

	return call(ARGV("scancel", name), NULL, &out, err);
}

int slurm_list(const struct batch *batch, struct strv *jobs, struct error *err)
{
	auto_free char *name = str_format("--name=%s", path_basename(batch->shared_folder));
	auto_buf out = { 0 };

	if (call(ARGV("squeue", "--noheader", "--all", "--array", "--states=all", name,
		      "--format=%i %T"),
		 NULL, &out, err) < 0)
		return -1;
	strv_split(jobs, buf_str(&out), '\n');
	strv_sort(jobs);
	return 0;
}

static int compare_job(const void *prefix, const void *line)
{
	return strncmp(prefix, *(const char *const *)line, strlen(prefix));
}

const char *slurm_state(const struct strv *jobs, const char *job)
{
	auto_free char *prefix = str_format("%s ", job);
	const char *const *line = jobs->len ? bsearch(prefix, (const void *)jobs->items, jobs->len,
						      sizeof(*jobs->items), compare_job)
					    : NULL;

	return line ? *line + strlen(prefix) : NULL;
}
