#include "sessions/batch/batch.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/batch/collector.h"
#include "sessions/batch/file.h"
#include "sessions/batch/local.h"
#include "sessions/batch/shared_folder.h"
#include "sessions/batch/slurm.h"
#include "sessions/config/settings.h"
#include "sessions/store/locks.h"

enum { WATCH_MS = 200 };

static int choose_slurm(const struct store *store, const struct config *config, struct batch *batch,
			struct error *err)
{
	if (!config->sandbox.enabled.on)
		return err_usage(err, "--slurm needs the sandbox, in which each result is opened");
	batch->shared_folder = shared_folder_choose(store, config);
	if (*batch->shared_folder == '/' && !strpbrk(batch->shared_folder, "%\\"))
		return 0;
	error_set(err, ERROR_FAILURE, "Slurm cannot use the folder '%s'", batch->shared_folder);
	return err_hint(err, "Set slurm.folder to a whole path with no '%%' and no '\\'.");
}

/* A batch of which Slurm has taken nothing is not kept. */
static int submit_first(struct store *store, const struct batch *batch, struct error *err)
{
	AUTO(batch_tasks) tasks = { 0 };
	AUTO(lock) lock = { 0 };

	if (lock_take(&lock, store, LOCK_BATCH, batch->id, err) == 0 &&
	    slurm_submit(store, batch, err) == 0)
		return 0;
	if (db_batch_tasks(&store->db, batch->id, &tasks, NULL) < 0 || !tasks.len ||
	    tasks.items->job)
		return err_hint(err, "To submit the rest: sessions batch retry %lld",
				(long long)batch->id);
	db_batch_delete(&store->db, batch->id, NULL);
	erase(AT_FDCWD, batch->shared_folder, NULL);
	return -1;
}

int batch_create(struct store *store, const struct batch_request *request, struct batch *batch,
		 struct error *err)
{
	const struct scope *scope = &batch->scope;
	AUTO(batch_tasks) tasks = { 0 };
	AUTO(session_row) row = { 0 };
	AUTO(config) config = { 0 };

	if (!scope->repo.common_dir) {
		error_set(err, ERROR_FAILURE, "%s", scope->why_none);
		return err_hint(err, "Run this in a repository, or name one with -C.");
	}
	if (settings_load(store, scope->repo.path, &batch->flags, &config, err) < 0 ||
	    (request->on_slurm && choose_slurm(store, &config, batch, err) < 0) ||
	    batch_file_read(store, batch, &config, request->file, request->agent, &tasks, err) <
		    0 ||
	    start_find_base(store, scope,
			    &(struct start_request){ .base = str_or(request->base, config.base),
						     .fetch = request->fetch },
			    &row, err) < 0)
		return -1;
	batch->base = STEAL(row.base);
	batch->base_commit = STEAL(row.base_commit);
	batch->start_folder = request->here ? new_session_subfolder(store, scope) : NULL;
	if (request->on_slurm)
		store_note(store,
			   "Jobs get the base commit and your settings, but none of your logins, "
			   "hooks, remotes, submodules, LFS files or ignored files.");
	auto_free char *plan = batch_format(batch);
	if (db_batch_insert(&store->db, scope->repo.common_dir, plan, &tasks, &batch->id, err) < 0)
		return -1;
	return request->on_slurm ? submit_first(store, batch, err) : 0;
}

int batch_drive(struct batch_driver *driver, struct error *err)
{
	struct store *store = driver->store;
	const struct batch *batch = driver->batch;
	size_t counts[BATCH_STATES];
	AUTO(lock) lock = { 0 };
	bool is_ours = false;

	if (driver->starts_tasks && lock_is_held(store, LOCK_BATCH, batch->id))
		store_note(store, "Batch %lld is still running, so this waits for its end.",
			   (long long)batch->id);
	for (;;) {
		if (lock_try(&lock, store, LOCK_BATCH, batch->id, &is_ours, err) < 0)
			return -1;
		if (is_ours)
			return (batch->shared_folder ? batch_collector_drive
						     : batch_local_drive)(driver, err);
		if (driver->looks_once)
			return 0;
		if (batch_driver_count(driver, counts, err) < 0 ||
		    (batch_driver_pause(driver, NULL, 0, WATCH_MS) &&
		     batch_cancel(store, batch, err) < 0))
			return -1;
	}
}

int batch_drive_in_background(struct store *store, const struct batch *batch, struct error *err)
{
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	AUTO(lock) lock = { 0 };
	int ends[2];

	if (batch->shared_folder && lock_take_if_free(&lock, store, LOCK_BATCH, batch->id) &&
	    slurm_submit(store, batch, err) < 0)
		return -1;
	lock_free(&lock);
	if (null < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot start the batch");
	auto_close int ready = ends[0];
	int started = store_start_daemon(store, batch->id, BATCH_DRIVER_COMMAND,
					 (const int[]){ null, ends[1], null }, err);
	close(ends[1]);
	/* Until it has the lock, `batch wait` would take the batch for abandoned. */
	if (started == 0 && TEMP_FAILURE_RETRY(read(ready, &(char){ 0 }, 1)) != 1)
		return err_set(err, "the batch's runner did not start");
	return started;
}

int batch_driver_run(const char *store_root, int64_t id, struct error *err)
{
	AUTO(store) store = { 0 };
	AUTO(batch) batch = { 0 };
	AUTO(lock) lock = { 0 };
	AUTO(batch_driver) driver = {
		.store = &store, .batch = &batch, .starts_tasks = true, .interrupt = -1
	};

	if (store_open(&store, store_root, err) < 0 ||
	    batch_load(&store, id, NULL, &batch, err) < 0)
		return -1;
	lock_take_if_free(&lock, &store, LOCK_BATCH, id);
	fs_write_fd(STDOUT_FILENO, "\n", 1);
	return batch_drive(&driver, err);
}

int batch_settle(struct store *store, const struct batch *batch, struct error *err)
{
	AUTO(batch_driver) driver = {
		.store = store, .batch = batch, .looks_once = true, .interrupt = -1
	};

	if (batch_drive(&driver, err) < 0)
		return -1;
	if (batch->shared_folder && driver.obstacle.message)
		store_note(store, "Results wait in the shared folder: %s", driver.obstacle.message);
	else if (batch_check_room(store, 0, &driver.obstacle) < 0)
		store_note(store, "No task can start now: %s.", driver.obstacle.message);
	return 0;
}

int batch_requeue(struct store *store, const struct batch *batch, struct error *err)
{
	if (batch_settle(store, batch, err) < 0)
		return -1;
	return db_batch_requeue(&store->db, batch->id, !batch->shared_folder, err);
}

int batch_cancel(struct store *store, const struct batch *batch, struct error *err)
{
	if (!batch->shared_folder)
		return batch_settle(store, batch, err) < 0 ? -1
							   : batch_local_cancel(store, batch, err);
	return slurm_cancel(batch, err) < 0 ? -1 : db_batch_cancel(&store->db, batch->id, err);
}
