#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

struct crew {
	struct parallel *job;
	size_t count;
	atomic_size_t next;
	atomic_bool failed;
	struct error *err; /* written only by the worker that sets `failed` */
};

struct worker {
	struct sideline sideline;
	struct crew *crew;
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

static void *run_sideline(void *argument)
{
	struct sideline *sideline = argument;

	sideline->run(sideline);
	return NULL;
}

static void start_thread(struct sideline *sideline)
{
	sideline->started = pthread_create(&sideline->thread, NULL, run_sideline, sideline) == 0;
	if (!sideline->started)
		sideline->run(sideline);
}

static void work(struct sideline *sideline)
{
	const struct worker *worker = CONTAINER_OF(sideline, struct worker, sideline);
	struct crew *crew = worker->crew;

	for (size_t index; !crew->failed && (index = crew->next++) < crew->count;) {
		auto_error failure = { 0 };

		if (crew->job->run(crew->job, index, worker->number, &failure) == 0 ||
		    atomic_exchange(&crew->failed, true) || !crew->err)
			continue;
		error_free(crew->err);
		*crew->err = failure;
		failure = (struct error){ 0 };
	}
}

int parallel_each(struct parallel *job, size_t count, struct error *err)
{
	struct crew crew = { .job = job, .count = count, .err = err };
	struct worker workers[PARALLEL_MAX_WORKERS] = { { .crew = &crew } };
	size_t hired = parallel_workers();

	if (hired > count)
		hired = count;
	for (size_t i = 0; i < hired; i++)
		workers[i] = (struct worker){ .sideline.run = work, .crew = &crew, .number = i };
	for (size_t i = 1; i < hired; i++)
		start_thread(&workers[i].sideline);
	if (hired)
		work(&workers[0].sideline);
	for (size_t i = 1; i < hired; i++)
		sideline_join(&workers[i].sideline);
	return crew.failed ? -1 : 0;
}

void sideline_start(struct sideline *sideline)
{
	if (PARALLEL_MAY_FORK)
		start_thread(sideline);
	else
		sideline->run(sideline);
}

void sideline_join(struct sideline *sideline)
{
	if (sideline->started)
		pthread_join(sideline->thread, NULL);
	sideline->started = false;
}
