#include "sessions/cleanup/workers.h"

#include <semaphore.h>
#include <stdatomic.h>

#include "base/parallel.h"
#include "sessions/store/locks.h"

enum {
	MAX_STAND_INS = 32,
	WATCH_INTERVAL_NS = 100 * 1000 * 1000,
};

struct task {
	struct assessment *item;
	bool done;
};

struct worker {
	struct sideline sideline;
	struct crew *crew;
	struct store store;
};

struct crew {
	struct crew_job *job;
	struct task *items;
	size_t len, cap;
	atomic_size_t next;
	size_t begun;
	pthread_mutex_t turn;
	sem_t all_taken;
	struct worker workers[PARALLEL_MAX_WORKERS + MAX_STAND_INS];
	size_t hired;
};

static void crew_free(struct crew *crew)
{
	free(crew->items);
}

static void perform(struct crew *crew, struct store *store, struct task *task)
{
	struct crew_job *job = crew->job;

	pthread_mutex_lock(&crew->turn);
	if (job->progress)
		job->progress(job->doing, task->item->session->row.name, crew->begun++, crew->len);
	pthread_mutex_unlock(&crew->turn);
	job->run(job, store, task->item);
	pthread_mutex_lock(&crew->turn);
	if (job->done)
		job->done(job, task->item);
	pthread_mutex_unlock(&crew->turn);
	task->done = true;
}

/*
 * The kernel seeks deadlocks among processes, not threads. If one worker waited for a session while
 * another held a second, it could find one where there is none, and fail either command.
 */
static void perform_if_free(struct worker *worker, struct task *task)
{
	int64_t id = task->item->session->row.id;
	AUTO(lock) change = { 0 };
	AUTO(lock) sync = { 0 };

	if (lock_take_if_free(&change, &worker->store, LOCK_CHANGE, id) &&
	    lock_take_if_free(&sync, &worker->store, LOCK_SYNC, id))
		perform(worker->crew, &worker->store, task);
}

static void work(struct sideline *sideline)
{
	struct worker *worker = CONTAINER_OF(sideline, struct worker, sideline);
	struct crew *crew = worker->crew;

	for (size_t index; (index = crew->next++) < crew->len;)
		perform_if_free(worker, &crew->items[index]);
	sem_post(&crew->all_taken);
}

static bool hire(struct crew *crew, const struct store *store)
{
	struct worker *worker = &crew->workers[crew->hired];

	*worker = (struct worker){ .sideline.run = work, .crew = crew, .store = *store };
	worker->store.db = (struct db){ 0 };
	if (db_open(&worker->store.db, store->db.path, NULL) < 0) {
		db_free(&worker->store.db);
		return false;
	}
	crew->hired++;
	sideline_start(&worker->sideline);
	return true;
}

/* One worker for each core, and a stand-in for each that waits for a git that may have hung. */
static void work_together(struct crew *crew, const struct store *store)
{
	struct timespec wake;

	sem_init(&crew->all_taken, 0, 0);
	while (crew->next < crew->len) {
		if (crew->hired < parallel_workers() + proc_idlers() && crew->hired < crew->len &&
		    crew->hired < ARRAY_LEN(crew->workers)) {
			if (!hire(crew, store))
				break;
			continue;
		}
		clock_gettime(CLOCK_REALTIME, &wake);
		wake.tv_sec += (wake.tv_nsec + WATCH_INTERVAL_NS) / 1000000000;
		wake.tv_nsec = (wake.tv_nsec + WATCH_INTERVAL_NS) % 1000000000;
		sem_timedwait(&crew->all_taken, &wake);
	}
	for (size_t i = 0; i < crew->hired; i++) {
		sideline_join(&crew->workers[i].sideline);
		db_free(&crew->workers[i].store.db);
	}
	sem_destroy(&crew->all_taken);
}

void crew_each(struct store *store, struct assessments *items, struct crew_job *job)
{
	AUTO(crew) crew = { .job = job, .turn = PTHREAD_MUTEX_INITIALIZER };

	VEC_EACH(item, items)
		if (!job->wants || job->wants(item))
			VEC_PUSH(&crew)->item = item;
	/* On a full disk there is room for only one removal at a time. */
	if (crew.len > 1 && !store->reserve.borrowed && PARALLEL_MAY_FORK)
		work_together(&crew, store);
	VEC_EACH(task, &crew)
		if (!task->done)
			perform(&crew, store, task);
}
