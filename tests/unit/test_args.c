#include "cmd/cli/args.h"
#include "tests/unit/scratch.h"

static const struct option_group shared = {
	.title = "Shared",
	.options = OPTIONS({ .name = "env", .value = VALUE_TEXT, .repeats = true }),
};

static const struct command start = {
	.name = "start",
	.operand = OPERAND_SESSION,
	.program = PROGRAM_REQUIRED,
	.options = OPTIONS({ .name = "base", .value = VALUE_REF }),
	.groups = OPTION_GROUPS(&shared),
};

static const struct command sweep = {
	.name = "sweep",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		OPTION_YES, { .name = "force", .excludes = ARGV("yes") },
		{ .name = "idle", .value = VALUE_AGE }, { .name = "pr", .value = VALUE_NUMBER },
		{ .name = "sort", .value = VALUE_CHOICE, .choices = ARGV("size", "age") }),
};

static void assert_holds(const struct strv *list, const char *expected)
{
	auto_free char *joined = strv_join(list, " ");

	assert_string_equal(joined, expected);
}

static void options_mix_with_operands_until_the_program(void **state)
{
	const char *const *words = ARGV("--env", "A", "name", "--base=a=b", "--env=--B", "--", "ls",
					"--help", "--", "--base");
	AUTO(args) args = { 0 };
	auto_strv env = { 0 };

	(void)state;
	assert_int_equal(args_parse(&start, words, &args, NULL), 0);
	assert_false(args.wants_help);
	assert_string_equal(args_operand(&args), "name");
	assert_string_equal(args_text(&args, "base"), "a=b");
	args_list(&args, "env", &env);
	assert_holds(&env, "A --B");
	assert_holds(&args.program, "ls --help -- --base");
}

static void values_have_their_type(void **state)
{
	const char *const *words = ARGV("-y", "--idle", "90m", "--sort=age", "a", "--", "--force");
	AUTO(args) args = { 0 };

	(void)state;
	assert_int_equal(args_parse(&sweep, words, &args, NULL), 0);
	assert_true(args_has(&args, "yes"));
	assert_false(args_has(&args, "force"));
	assert_int_equal(args_number(&args, "idle", 0), 5400);
	assert_int_equal(args_number(&args, "sort", 0), 1);
	assert_int_equal(args_number(&args, "pr", 77), 77);
	assert_holds(&args.operands, "a --force");
}

static void help_needs_no_operands(void **state)
{
	AUTO(args) args = { 0 };

	(void)state;
	assert_int_equal(args_parse(&start, ARGV("--help"), &args, NULL), 0);
	assert_true(args.wants_help);
}

static void a_mistake_is_a_usage_error_that_names_it(void **state)
{
	static const struct {
		const struct command *command;
		const char *line;
		const char *message;
	} cases[] = {
		{ &sweep, "--f", "unknown option '--f'\n  Did you mean '--force'?" },
		{ &sweep, "-force", "Did you mean '--force'?" },
		{ &sweep, "-yx", "unknown option '-yx'" },
		{ &sweep, "--=x", "unknown option '--'" },
		{ &sweep, "-C dir", "It goes first" },
		{ &sweep, "--force=no", "--force takes no value" },
		{ &sweep, "--yes --force", "--force cannot be combined with --yes" },
		{ &sweep, "--idle", "--idle needs a value" },
		{ &sweep, "--idle=", "--idle needs a value" },
		{ &sweep, "--idle --force", "--idle needs a value" },
		{ &sweep, "--idle soon", "soon" },
		{ &sweep, "--pr -1", "--pr takes a whole number, not '-1'" },
		{ &sweep, "--pr 1 --pr 2", "--pr was given more than once" },
		{ &sweep, "--sort s", "--sort takes one of size, age, not 's'" },
		{ &start, "a --", "the command to run is missing" },
		{ &start, "a ls", "unexpected argument 'ls'" },
		{ &start, "a --evn X", "Did you mean '--env'?" },
		{ &start, "", "Usage: sessions start [OPTIONS] NAME -- CMD..." },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_strv words = { 0 };
		AUTO(args) args = { 0 };
		auto_error err = { 0 };

		strv_split(&words, cases[i].line, ' ');
		assert_int_equal(args_parse(cases[i].command, strv_argv(&words), &args, &err), -1);
		assert_error_says(&err, cases[i].message);
		assert_int_equal(err.kind, ERROR_USAGE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_mix_with_operands_until_the_program),
		cmocka_unit_test(values_have_their_type),
		cmocka_unit_test(help_needs_no_operands),
		cmocka_unit_test(a_mistake_is_a_usage_error_that_names_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
