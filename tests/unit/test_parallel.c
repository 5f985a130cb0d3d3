#include "tests/unit/unit.h"

#include <stdatomic.h>

#include "base/parallel.h"

enum { COUNT = 5000 };

struct tally {
	struct parallel job;
	size_t failing;
	atomic_int runs[COUNT];
	atomic_int inside[PARALLEL_MAX_WORKERS];
	atomic_bool overlapped;
};

static int count_run(struct parallel *job, size_t index, size_t worker, struct error *err)
{
	struct tally *tally = CONTAINER_OF(job, struct tally, job);

	if (worker >= parallel_workers() || tally->inside[worker]++)
		tally->overlapped = true;
	tally->runs[index]++;
	tally->inside[worker]--;
	return index == tally->failing ? err_set(err, "number %zu", index) : 0;
}

static void each_index_is_run_once(void **state)
{
	static struct tally tally = { .job.run = count_run, .failing = COUNT };

	(void)state;
	assert_int_equal(parallel_each(&tally.job, 0, NULL), 0);
	assert_int_equal(parallel_each(&tally.job, COUNT, NULL), 0);
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(tally.runs[i], 1);
	assert_false(tally.overlapped);
}

static void a_failure_reaches_the_caller(void **state)
{
	static struct tally tally = { .job.run = count_run, .failing = 7 };
	auto_error err = { 0 };

	(void)state;
	assert_int_equal(parallel_each(&tally.job, COUNT, &err), -1);
	assert_string_equal(err.message, "number 7");
	assert_int_equal(parallel_each(&tally.job, COUNT, NULL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_index_is_run_once),
		cmocka_unit_test(a_failure_reaches_the_caller),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
