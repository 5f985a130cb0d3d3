#include <time.h>

#include "tests/unit/scratch.h"
#include "worktree/sync/sync_fingerprint.h"

enum {
	ATTEMPTS = 1000,
	PAUSE_MICROSECONDS = 10 * 1000,
};

static bool can_be_stamped(void)
{
	const struct workspace space = { .dir = (char *)"session",
					 .private_git_dir = (char *)"private",
					 .common_dir = (char *)"host" };
	AUTO(sync_fingerprint) stamp = { .half = SYNC_EXCHANGE };

	sync_fingerprint_take(&space, &stamp);
	return stamp.files.len > 0;
}

static void write_head(void)
{
	auto_close int fd = open("private/HEAD", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	assert_int_equal(fs_write_fd(fd, "ref", strlen("ref")), 0);
}

/* Until the clock ticks, a second write of the same size could leave every time as it is. */
static void a_file_written_in_this_tick_is_not_trusted(void **state)
{
	(void)state;
	shell("mkdir session private private/refs host; touch session/copied-refs");
	for (int i = 0; i < ATTEMPTS; i++) {
		struct timespec before;
		struct timespec after;

		clock_gettime(CLOCK_REALTIME_COARSE, &before);
		write_head();
		bool stamped = can_be_stamped();
		clock_gettime(CLOCK_REALTIME_COARSE, &after);
		if (before.tv_sec == after.tv_sec && before.tv_nsec == after.tv_nsec) {
			assert_false(stamped);
			return;
		}
	}
	fail_msg("the clock ticked during every attempt");
}

static void the_same_file_is_trusted_once_it_has_settled(void **state)
{
	(void)state;
	shell("mkdir session private private/refs host; touch session/copied-refs");
	write_head();
	for (int i = 0; i < ATTEMPTS && !can_be_stamped(); i++)
		usleep(PAUSE_MICROSECONDS);
	assert_true(can_be_stamped());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_file_written_in_this_tick_is_not_trusted),
		scratch_test(the_same_file_is_trusted_once_it_has_settled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
