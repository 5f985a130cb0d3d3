#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parallel.h"
#include "sessions/store/locks.h"

enum { ROUNDS = 2000 };

static struct store store;

struct rival {
	struct async_task task;
	size_t *counter;
	bool taken, seen;
};

static void try_it(struct async_task *task)
{
	struct rival *rival = CONTAINER_OF(task, struct rival, task);
	AUTO(lock) lock = { 0 };

	rival->seen = lock_is_held(&store, LOCK_REPO, 1) && lock_any_is_held(&store, 1);
	rival->taken = lock_take_if_free(&lock, &store, LOCK_REPO, 1);
}

static bool another_thread_gets_it(void)
{
	struct rival rival = { .task.run = try_it };

	async_task_start(&rival.task);
	async_task_join(&rival.task);
	assert_int_not_equal(rival.seen, rival.taken);
	return rival.taken;
}

static bool another_process_gets_it(void)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0)
		_exit(!lock_take_if_free(&(struct lock){ 0 }, &store, LOCK_REPO, 1));
	assert_int_equal(waitpid(child, &status, 0), child);
	return status == 0;
}

static void a_lock_keeps_others_out_until_its_last_release(void **state)
{
	AUTO(lock) outer = { 0 };
	AUTO(lock) inner = { 0 };

	(void)state;
	assert_int_equal(lock_take(&outer, &store, LOCK_REPO, 1, NULL), 0);
	assert_int_equal(lock_take(&inner, &store, LOCK_REPO, 1, NULL), 0);
	assert_false(lock_is_held(&store, LOCK_REPO, 1));
	lock_free(&inner);
	assert_false(another_thread_gets_it());
	assert_false(another_process_gets_it());
	lock_free(&outer);
	assert_true(another_thread_gets_it());
	assert_true(another_process_gets_it());
}

static void count(struct async_task *task)
{
	size_t *counter = CONTAINER_OF(task, struct rival, task)->counter;

	for (int i = 0; i < ROUNDS; i++) {
		AUTO(lock) lock = { 0 };

		lock_take(&lock, &store, LOCK_SYNC, 1, NULL);
		size_t before = *counter;
		sched_yield();
		*counter = before + 1;
	}
}

static void threads_take_turns(void **state)
{
	size_t counter = 0;
	struct rival one = { .task.run = count, .counter = &counter };
	struct rival other = one;

	(void)state;
	async_task_start(&one.task);
	async_task_start(&other.task);
	async_task_join(&one.task);
	async_task_join(&other.task);
	assert_int_equal(counter, 2 * ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lock_keeps_others_out_until_its_last_release),
		cmocka_unit_test(threads_take_turns),
	};

	store.locks_fd = memfd_create("locks", MFD_CLOEXEC);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
