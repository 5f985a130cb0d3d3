#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

struct pool {
	struct parallel *job;
	size_t count;
	atomic_size_t next;
	atomic_bool failed;
	struct error *err; /* written only by the worker that sets `failed` */
};

struct worker {
	struct async_task task;
	struct pool *pool;
	size_t number;
};

size_t parallel_workers(void)
{
	cpu_set_t cores;

	/* It fails where there are more cores than the set can hold. */
	if (sched_getaffinity(0, sizeof(cores), &cores) < 0 ||
	    CPU_COUNT(&cores) > PARALLEL_MAX_WORKERS)
		return PARALLEL_MAX_WORKERS;
	return (size_t)CPU_COUNT(&cores);
}

static void *run_task(void *argument)
{
	struct async_task *task = argument;

	task->run(task);
	return NULL;
}

void async_task_start(struct async_task *task)
{
	task->started = pthread_create(&task->thread, NULL, run_task, task) == 0;
	if (!task->started)
		task->run(task);
}

static void work(struct async_task *task)
{
	const struct worker *worker = CONTAINER_OF(task, struct worker, task);
	struct pool *pool = worker->pool;

	for (size_t index; !pool->failed && (index = pool->next++) < pool->count;) {
		auto_error failure = { 0 };

		if (pool->job->run(pool->job, index, worker->number, &failure) == 0 ||
		    atomic_exchange(&pool->failed, true) || !pool->err)
			continue;
		error_free(pool->err);
		*pool->err = failure;
		failure = (struct error){ 0 };
	}
}

int parallel_each(struct parallel *job, size_t count, struct error *err)
{
	struct pool pool = { .job = job, .count = count, .err = err };
	struct worker workers[PARALLEL_MAX_WORKERS] = { { .pool = &pool } };
	size_t hired = parallel_workers();

	if (hired > count)
		hired = count;
	for (size_t i = 0; i < hired; i++)
		workers[i] = (struct worker){ .task.run = work, .pool = &pool, .number = i };
	for (size_t i = 1; i < hired; i++)
		async_task_start(&workers[i].task);
	if (hired)
		work(&workers[0].task);
	for (size_t i = 1; i < hired; i++)
		async_task_join(&workers[i].task);
	return pool.failed ? -1 : 0;
}

void async_task_join(struct async_task *task)
{
	if (task->started)
		pthread_join(task->thread, NULL);
	task->started = false;
}
