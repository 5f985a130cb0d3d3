#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/unit/scratch.h"
#include "worktree/files/processes.h"

static bool by_working_folder(void)
{
	return chdir("trees/one/sub") == 0;
}

static bool by_open_file(void)
{
	return open("trees/one/file", O_RDONLY) >= 0;
}

static bool by_mapping(void)
{
	auto_close int fd = open("trees/one/file", O_RDONLY);

	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED;
}

/* Returns once the child is in the tree. */
static pid_t start_user(bool (*use)(void))
{
	char byte = 0;
	int ready[2];

	assert_int_equal(pipe(ready), 0);
	pid_t pid = fork();
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "editor");
		if (use() && write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	assert_int_equal(read(ready[0], &byte, 1), 1);
	close(ready[0]);
	return pid;
}

static void assert_user(const char *root, const char *dir, const char *expected)
{
	AUTO(tree_users) users = { 0 };

	tree_users_scan(&users, ARGV(root));
	auto_free char *found = tree_users_find(&users, dir);
	assert_string_equal(str_or(found, "nobody"), expected);
}

static void finds_each_kind_of_use_while_it_lasts(void **state)
{
	bool (*const uses[])(void) = { by_working_folder, by_open_file, by_mapping };

	(void)state;
	shell("mkdir -p trees/one/sub trees/on; echo x >trees/one/file; ln -s trees alias");
	for (size_t i = 0; i < ARRAY_LEN(uses); i++) {
		pid_t pid = start_user(uses[i]);
		auto_free char *expected = str_format("editor (pid %d)", pid);

		assert_user("trees", "trees/one", expected);
		assert_user("alias", "alias/one", expected);
		assert_user("trees", "trees/on", "nobody");
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		assert_user("trees", "trees/one", "nobody");
	}
}

static void this_process_does_not_count(void **state)
{
	(void)state;
	assert_user(".", ".", "nobody");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(finds_each_kind_of_use_while_it_lasts),
		scratch_test(this_process_does_not_count),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
