#include "tests/unit/scratch.h"

/* The folder `closed` stands for one on PATH that this user cannot enter. */
static const char *const environment[] = { "PATH=closed:bin:/usr/bin:/bin", "ONLY=this", NULL };

static int status_of(const char *const *argv)
{
	const struct proc_spec spec = { .argv = argv, .env = environment };
	AUTO(proc_result) result = { 0 };

	assert_int_equal(proc_run(&spec, &result, NULL), 0);
	return result.status;
}

static void assert_prints(const char *const *argv, const char *out, const char *diagnostics)
{
	const struct proc_spec spec = { .argv = argv, .env = environment };
	AUTO(proc_result) result = { 0 };

	assert_int_equal(proc_run(&spec, &result, NULL), 0);
	assert_string_equal(result.out.data, out);
	assert_string_equal(result.diagnostics.data, diagnostics);
}

static void statuses_are_those_of_a_shell(void **state)
{
	(void)state;
	shell("mkdir bin; touch bin/plain; mkdir -m 000 closed");
	assert_int_equal(status_of(ARGV("true")), 0);
	assert_int_equal(status_of(ARGV("sh", "-c", "exit 7")), 7);
	assert_int_equal(status_of(ARGV("sh", "-c", "kill -PIPE $$")), 128 + SIGPIPE);
	assert_int_equal(status_of(ARGV("plain")), 126);
	assert_int_equal(status_of(ARGV("bin/plain")), 126);
	assert_int_equal(status_of(ARGV("no-such-program")), 127);
	shell("touch bin/true; echo 'exit 9' >bin/script; chmod +x bin/script");
	assert_int_equal(status_of(ARGV("true")), 0);
	assert_int_equal(status_of(ARGV("script")), 9);
}

static void a_program_gets_only_what_it_is_given(void **state)
{
	auto_close int inheritable = fcntl(STDERR_FILENO, F_DUPFD, 9);

	(void)state;
	assert_true(inheritable >= 9);
	assert_prints(ARGV("echo", "$(id); *"), "$(id); *\n", "");
	assert_prints(ARGV("env"), "PATH=closed:bin:/usr/bin:/bin\nONLY=this\n", "");
	assert_prints(ARGV("ls", "/proc/self/fd"), "0\n1\n2\n3\n", "");
	assert_prints(ARGV("sh", "-c", "cat; echo a; echo b >&2"), "a\n", "b\n");
}

static void input_and_output_larger_than_a_pipe_do_not_deadlock(void **state)
{
	auto_buf input = { 0 };
	struct proc_spec spec = { .argv = ARGV("cat"), .env = environment, .input = &input };
	AUTO(proc_result) result = { 0 };

	(void)state;
	for (int i = 0; i < 200000; i++)
		buf_format(&input, "%d\n", i);
	assert_int_equal(proc_run(&spec, &result, NULL), 0);
	assert_true(str_eq(result.out.data, input.data));
}

static void the_deadline_and_the_cap_end_a_program(void **state)
{
	struct proc_spec slow = { .argv = ARGV("sleep", "999"),
				  .env = environment,
				  .timeout_ms = 20 };
	struct proc_spec loud = { .argv = ARGV("yes"), .env = environment, .output_limit = 1000 };
	AUTO(proc_result) result = { 0 };
	auto_error err = { 0 };

	(void)state;
	assert_int_equal(proc_run(&slow, &result, &err), -1);
	assert_error_says(&err, "sleep did not finish");
	assert_int_equal(result.status, 128 + SIGKILL);
	assert_int_equal(proc_run(&loud, &result, &err), -1);
	assert_error_says(&err, "yes wrote more than 1000 bytes");
}

static void a_background_child_that_holds_the_pipes_is_not_awaited(void **state)
{
	auto_free char *output = shell_output("sleep 999 & echo $!");
	int64_t pid = 0;

	(void)state;
	assert_true(str_to_int(str_trim(output), &pid));
	assert_int_equal(kill((pid_t)pid, SIGKILL), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(statuses_are_those_of_a_shell),
		scratch_test(a_program_gets_only_what_it_is_given),
		scratch_test(input_and_output_larger_than_a_pipe_do_not_deadlock),
		scratch_test(the_deadline_and_the_cap_end_a_program),
		scratch_test(a_background_child_that_holds_the_pipes_is_not_awaited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
