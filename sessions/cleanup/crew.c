#include "sessions/cleanup/crew.h"

#include "base/parallel.h"
#include "sessions/locks.h"

struct task {
	struct assessment *item;
	bool done;
};

struct crew {
	struct parallel parallel;
	struct crew_job *job;
	struct task *items;
	size_t len, cap;
	size_t begun;
	pthread_mutex_t turn;
	struct store stores[PARALLEL_MAX_WORKERS];
	size_t workers;
};

static void crew_free(struct crew *crew)
{
	for (size_t i = 0; i < crew->workers; i++)
		db_free(&crew->stores[i].db);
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
static int perform_if_free(struct parallel *self, size_t index, size_t worker, struct error *err)
{
	struct crew *crew = CONTAINER_OF(self, struct crew, parallel);
	struct task *task = &crew->items[index];
	int64_t id = task->item->session->row.id;
	AUTO(lock) change = { 0 };
	AUTO(lock) sync = { 0 };

	(void)err;
	if (worker >= crew->workers)
		return 0;
	struct store *store = &crew->stores[worker];
	if (lock_take_if_free(&change, store, LOCK_CHANGE, id) &&
	    lock_take_if_free(&sync, store, LOCK_SYNC, id))
		perform(crew, store, task);
	return 0;
}

static bool hire(struct crew *crew, const struct store *store)
{
	size_t wanted = parallel_workers() < crew->len ? parallel_workers() : crew->len;

	/* On a full disk there is room for only one removal at a time. */
	if (wanted < 2 || store->reserve.borrowed || !PARALLEL_MAY_FORK)
		return false;
	while (crew->workers < wanted) {
		struct store *own = &crew->stores[crew->workers++];

		*own = *store;
		own->db = (struct db){ 0 };
		if (db_open(&own->db, store->db.path, NULL) < 0)
			return false;
	}
	return true;
}

void crew_each(struct store *store, struct assessments *items, struct crew_job *job)
{
	AUTO(crew)
	crew = { .parallel.run = perform_if_free, .job = job, .turn = PTHREAD_MUTEX_INITIALIZER };

	VEC_EACH(item, items)
		if (!job->wants || job->wants(item))
			VEC_PUSH(&crew)->item = item;
	if (hire(&crew, store))
		parallel_each(&crew.parallel, crew.len, NULL);
	VEC_EACH(task, &crew)
		if (!task->done)
			perform(&crew, store, task);
}
