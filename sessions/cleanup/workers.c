#include "sessions/cleanup/workers.h"

#include <malloc.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "sessions/store/locks.h"

enum {
	MAX_STAND_INS = 32,
	KEPT_HEAP_BYTES = 32 * 1024 * 1024,
	WATCH_INTERVAL_NS = 100 * 1000 * 1000,
};

struct task {
	struct assessment *item;
	bool done;
};

struct worker {
	struct async_task task;
	struct workers *workers;
	struct store store;
};

struct workers {
	struct workers_job *job;
	struct task *items;
	size_t len, cap;
	atomic_size_t next;
	size_t begun;
	pthread_mutex_t turn;
	sem_t all_taken;
	struct worker workers[PARALLEL_MAX_WORKERS + MAX_STAND_INS];
	size_t hired;
};

static void workers_free(struct workers *workers)
{
	free(workers->items);
}

static void perform(struct workers *workers, struct store *store, struct task *task)
{
	struct workers_job *job = workers->job;

	pthread_mutex_lock(&workers->turn);
	if (job->progress)
		job->progress(job->doing, task->item->session->row.name, workers->begun++,
			      workers->len);
	pthread_mutex_unlock(&workers->turn);
	job->run(job, store, task->item);
	pthread_mutex_lock(&workers->turn);
	if (job->done)
		job->done(job, task->item);
	pthread_mutex_unlock(&workers->turn);
	task->done = true;
}

/* A session that another command holds must not hold up a worker, so it is left for the end. */
static void perform_if_free(struct worker *worker, struct task *task)
{
	int64_t id = task->item->session->row.id;
	AUTO(lock) change = { 0 };
	AUTO(lock) sync = { 0 };

	if (lock_take_if_free(&change, &worker->store, LOCK_CHANGE, id) &&
	    lock_take_if_free(&sync, &worker->store, LOCK_SYNC, id))
		perform(worker->workers, &worker->store, task);
}

static void work(struct async_task *task)
{
	struct worker *worker = CONTAINER_OF(task, struct worker, task);
	struct workers *workers = worker->workers;

	for (size_t index; (index = workers->next++) < workers->len;)
		perform_if_free(worker, &workers->items[index]);
	sem_post(&workers->all_taken);
}

static bool hire(struct workers *workers, const struct store *store)
{
	struct worker *worker = &workers->workers[workers->hired];

	*worker = (struct worker){ .task.run = work, .workers = workers, .store = *store };
	worker->store.db = (struct db){ 0 };
	if (db_open(&worker->store.db, store->db.path, NULL) < 0) {
		db_free(&worker->store.db);
		return false;
	}
	workers->hired++;
	async_task_start(&worker->task);
	return true;
}

/* One worker for each core, and a stand-in for each that waits for a git that may have hung. */
static void work_together(struct workers *workers, const struct store *store)
{
	struct timespec wake;

	/* Each session needs as much memory as the last, which the kernel would clear anew. */
	mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
	sem_init(&workers->all_taken, 0, 0);
	while (workers->next < workers->len) {
		if (workers->hired < parallel_workers() + proc_idlers() &&
		    workers->hired < workers->len && workers->hired < ARRAY_LEN(workers->workers)) {
			if (!hire(workers, store))
				break;
			continue;
		}
		clock_gettime(CLOCK_REALTIME, &wake);
		wake.tv_sec += (wake.tv_nsec + WATCH_INTERVAL_NS) / 1000000000;
		wake.tv_nsec = (wake.tv_nsec + WATCH_INTERVAL_NS) % 1000000000;
		sem_timedwait(&workers->all_taken, &wake);
	}
	for (size_t i = 0; i < workers->hired; i++) {
		async_task_join(&workers->workers[i].task);
		db_free(&workers->workers[i].store.db);
	}
	sem_destroy(&workers->all_taken);
}

void workers_each(struct store *store, struct assessments *items, struct workers_job *job)
{
	AUTO(workers) workers = { .job = job, .turn = PTHREAD_MUTEX_INITIALIZER };

	VEC_EACH(item, items)
		if (!job->wants || job->wants(item))
			VEC_PUSH(&workers)->item = item;
	/* On a full disk there is room for only one removal at a time. */
	if (workers.len > 1 && !store->reserve.borrowed)
		work_together(&workers, store);
	VEC_EACH(task, &workers)
		if (!task->done)
			perform(&workers, store, task);
}
