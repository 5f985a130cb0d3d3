#include "sessions/batch/node.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/batch/file.h"
#include "sessions/batch/local.h"
#include "sessions/batch/result.h"
#include "sessions/batch/shared_folder.h"
#include "sessions/config/settings.h"

struct node {
	const char *shared;
	char *scratch; /* on this node's disk: the repository and the store */
	struct store store;
	struct batch batch;
	struct strv task; /* as in its file */
};

enum task_record { TASK_RESULT, TASK_NAME, TASK_WORK, TASK_RECORDS };

static void node_free(struct node *node)
{
	store_free(&node->store);
	if (node->scratch)
		erase_permitted(AT_FDCWD, node->scratch, NULL);
	free(node->scratch);
	batch_free(&node->batch);
	strv_free(&node->task);
}

static void print_note(const char *text)
{
	dprintf(STDERR_FILENO, "%s\n", text);
}

static int read_task(struct node *node, const char *round, struct error *err)
{
	auto_free char *task = str_format("%s/" SHARED_TASKS "/%s-%s", node->shared, round,
					  str_or(getenv("SLURM_ARRAY_TASK_ID"), "none"));
	auto_free char *plan = path_join(node->shared, SHARED_PLAN);
	auto_buf text = { 0 };

	if (fs_load_list(AT_FDCWD, task, &node->task, err) < 0 ||
	    fs_read(AT_FDCWD, plan, BATCH_MAX_BYTES, &text, err) < 0)
		return -1;
	if (node->task.len != TASK_RECORDS)
		return err_set(err, "there is no task at '%s'", task);
	return batch_parse(buf_str(&text), &node->batch, err);
}

static int copy_if_there(const struct node *node, const char *name, const char *folder,
			 const char *as, struct error *err)
{
	auto_free char *from = path_join(node->shared, name);
	auto_free char *to = path_join(folder, as);

	return fs_exists(AT_FDCWD, from) ? fs_copy(AT_FDCWD, from, AT_FDCWD, to, err) : 0;
}

/* A bare one, in which the base has the name that it has on the submitter, if that is a branch's.
 */
static int make_repository(struct node *node, const char *path, struct error *err)
{
	const char *commit = node->batch.base_commit;
	auto_free char *bundle = path_join(node->shared, SHARED_BUNDLE);
	auto_free char *named = str_format("refs/heads/%s", str_or(node->batch.base, ""));
	const char *branch =
		ref_name_valid(named) && !oid_parse(&(struct oid){ 0 }, node->batch.base)
			? named
			: "refs/heads/base";
	const char *format = strlen(commit) == OID_SHA1_HEX ? "sha1" : "sha256";
	AUTO(git) git = git_on_host(path);

	if (fs_mkdirs(AT_FDCWD, path, 0700, err) < 0 ||
	    git_run(&git, err,
		    .args = ARGV("init", "--quiet", "--bare", "--template=", "--object-format",
				 format)) < 0 ||
	    copy_if_there(node, SHARED_SHALLOW, path, "shallow", err) < 0 ||
	    copy_if_there(node, SHARED_IDENTITY, path, SHARED_IDENTITY, err) < 0 ||
	    git_run(&git, err, .args = ARGV("config", "include.path", SHARED_IDENTITY)) < 0 ||
	    git_run(&git, err, .args = ARGV("bundle", "unbundle", bundle),
		    .timeout_ms = PROC_NO_TIMEOUT) < 0 ||
	    git_run(&git, err, .args = ARGV("update-ref", branch, commit)) < 0)
		return -1;
	return git_run(&git, err, .args = ARGV("symbolic-ref", "HEAD", branch));
}

static int prepare(struct node *node, struct error *err)
{
	struct batch *batch = &node->batch;
	auto_free char *made =
		str_format("%s/sessions-job-XXXXXX",
			   str_or(getenv("SLURM_TMPDIR"), str_or(getenv("TMPDIR"), "/tmp")));

	if (!mkdtemp(made) || !(node->scratch = realpath(made, NULL)))
		return err_sys(err, "cannot create '%s'", made);
	auto_free char *repository = path_join(node->scratch, "repository.git");
	auto_free char *root = path_join(node->scratch, "store");
	str_set(&batch->scope.repo.path, repository);
	str_set(&batch->scope.repo.common_dir, repository);
	str_set(&batch->scope.repo.git_dir, repository);
	str_set(&batch->shared_folder, NULL);
	batch->is_clone = true;
	batch->removes_untouched = false;
	if (make_repository(node, repository, err) < 0 || store_open(&node->store, root, err) < 0 ||
	    copy_if_there(node, SHARED_SETTINGS, root, SETTINGS_OF_JOB, err) < 0)
		return -1;
	return copy_if_there(node, SHARED_POLICY, root, POLICY_OF_JOB, err);
}

static int run_task(struct node *node, int interrupt, struct batch_task *ended, struct error *err)
{
	struct batch_task task = { .name = node->task.items[TASK_NAME],
				   .work = node->task.items[TASK_WORK] };
	auto_free char *plan = batch_format(&node->batch);
	AUTO(batch_driver) driver = { .store = &node->store,
				      .batch = &node->batch,
				      .starts_tasks = true,
				      .interrupt = interrupt };

	if (db_batch_insert(&node->store.db, node->batch.scope.repo.common_dir, plan,
			    &(struct batch_tasks){ .items = &task, .len = 1 }, &node->batch.id,
			    err) < 0 ||
	    batch_local_drive(&driver, err) < 0 ||
	    db_batch_task_load(&node->store.db, 1, ended, err) < 0)
		return -1;
	/* Slurm signals the task's own processes too, so its end may have been seen first. */
	batch_driver_pause(&driver, NULL, 0, 0);
	if (driver.was_interrupted)
		return err_set(err, "Slurm ended the job");
	return ended->state == BATCH_QUEUED
		       ? err_set(err, "on this node, %s", driver.obstacle.message)
		       : 0;
}

static int write_back(struct node *node, const struct batch_task *ended, const char *path,
		      struct error *err)
{
	auto_free char *partial = str_format("%s.XXXXXX", path);

	if (!mkdtemp(partial))
		return err_sys(err, "cannot create '%s'", partial);
	auto_close int dir = fs_open_dir(AT_FDCWD, partial, err);
	if (dir < 0 || result_write(&node->store, ended, dir, err) < 0 ||
	    flush_path(partial, err) < 0)
		return err_wrap(err, "cannot write the result");
	/* Not by fs_rename, which NFS lacks. This too fails if another run of the job was first. */
	if (rename(partial, path) == 0)
		return flush_parent(path, err);
	return errno == ENOTEMPTY || errno == EEXIST ? erase(AT_FDCWD, partial, err)
						     : err_sys(err, "cannot rename '%s'", partial);
}

int batch_node_run(const char *shared_folder, const char *round, int interrupt, struct error *err)
{
	AUTO(node) node = { .shared = shared_folder, .store.notify = print_note };
	AUTO(batch_task) ended = { 0 };

	if (read_task(&node, round, err) < 0)
		return -1;
	auto_free char *result =
		str_format("%s/" SHARED_RESULTS "/%s", shared_folder, node.task.items[TASK_RESULT]);
	if (fs_exists(AT_FDCWD, result))
		return 0;
	if (prepare(&node, err) < 0 || run_task(&node, interrupt, &ended, err) < 0)
		return -1;
	return write_back(&node, &ended, result, err);
}
