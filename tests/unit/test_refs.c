#include "tests/unit/scratch.h"
#include "worktree/git/refs.h"

#define ONE "1111111111111111111111111111111111111111"
#define TWO "2222222222222222222222222222222222222222"
#define SHA256 ONE "333333333333333333333333"

static int parse(struct refs *refs, const char *text, struct error *err)
{
	auto_free char *lines = str_dup(text);

	return refs_parse(refs, lines, err);
}

static void names_are_valid_exactly_when_git_says_so(void **state)
{
	static const char *const names[] = {
		"a",    "a/b.c", "-a",   "@",      "a@b",      "a.locked", "caf\303\251", "",
		"a/",   "a.",    "a./b", ".a",     "a/.b",     "a..b",     "../a",        "a//b",
		"a@{1", "a b",   "a\tb", "a.lock", "a.lock/b", "a\nb",     "a\177",       "a~",
		"a^",   "a:",    "a?",   "a*",     "a[",       "a]",       "a\\b",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		auto_free char *name = str_format("refs/heads/%s", names[i]);
		const struct proc_spec spec = { .argv = ARGV("git", "check-ref-format", name),
						.env = proc_environ() };
		AUTO(proc_result) result = { 0 };

		assert_int_equal(proc_run(&spec, &result, NULL), 0);
		if (ref_name_valid(name) != (result.status == 0))
			fail_msg("git disagrees about '%s'", name);
	}
	assert_false(ref_name_valid("HEAD"));
	assert_false(ref_name_valid("objects/info"));
}

static void a_saved_list_loads_sorted_with_its_targets(void **state)
{
	AUTO(refs) loaded = { 0 };
	AUTO(refs) refs = { 0 };
	auto_buf text = { 0 };

	(void)state;
	assert_int_equal(parse(&refs, SHA256 " refs/z \n" ONE " refs/a refs/z\n", NULL), 0);
	assert_int_equal(refs_save(&refs, "list", NULL), 0);
	assert_int_equal(refs_load(&loaded, "list", NULL), 0);
	refs_format(&loaded, &text);
	assert_string_equal(text.data, ONE " refs/a refs/z\n" SHA256 " refs/z\n");
	assert_true(refs_equal(&refs, &loaded));
	loaded.items->oid.hex[0] = '2';
	assert_false(refs_equal(&refs, &loaded));
	assert_false(refs_equal(&refs, &(struct refs){ 0 }));
}

static void malformed_lines_are_errors(void **state)
{
	static const char *const lines[] = {
		ONE, "123 refs/a", ONE " HEAD", ONE " refs/../config", ONE " refs/a ../b",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
		auto_error err = { 0 };
		AUTO(refs) refs = { 0 };

		assert_int_equal(parse(&refs, lines[i], &err), -1);
		assert_error_says(&err, "malformed");
	}
}

static void lookups_and_clashes_go_by_whole_components(void **state)
{
	static const struct {
		const char *name, *value;
		bool clashes;
	} cases[] = {
		{ "refs/a-b", ONE, false },   { "refs/a/b", TWO, false }, { "refs/a", "", true },
		{ "refs/a/b/c/d", "", true }, { "refs/a/bc", "", false }, { "refs/a-", "", false },
		{ "refs/0", "", false },      { "refs/z", "", false },
	};
	AUTO(refs) refs = { 0 };

	(void)state;
	assert_null(refs_find(&refs, "refs/a"));
	assert_int_equal(parse(&refs, TWO " refs/a/b\n" ONE " refs/a-b\n", NULL), 0);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_string_equal(refs_value(&refs, cases[i].name)->hex, cases[i].value);
		assert_int_equal(refs_clash(&refs, cases[i].name), cases[i].clashes);
	}
}

static void assert_listed(const char *expected)
{
	auto_free char *listed = shell_output("git --git-dir=. for-each-ref --format='%(refname)'");

	assert_string_equal(listed, expected);
}

/* A bare repository in the working folder, with two objects for refs to point at. */
static void make_repository(struct git *git, struct oid *one, struct oid *two)
{
	auto_free char *names = shell_output("git init -q --bare .; for text in 1 2; do echo $text "
					     "| git --git-dir=. hash-object -w --stdin; done");
	auto_free char *dir = getcwd(NULL, 0);

	assert_non_null(oid_parse(one, names));
	assert_non_null(oid_parse(two, names + strlen(one->hex) + 1));
	*git = git_on_host(dir);
}

static void a_transaction_with_one_stale_value_changes_nothing(void **state)
{
	auto_buf transaction = { 0 };
	struct oid none = { 0 };
	AUTO(git) git = { 0 };
	struct oid one;
	struct oid two;

	(void)state;
	make_repository(&git, &one, &two);
	assert_int_equal(refs_swap(&git, "refs/x/a", &none, &one, "test", NULL), 0);
	assert_int_equal(refs_swap(&git, "refs/x/a", &none, &two, "test", NULL), -1);
	refs_plan(&transaction, "refs/x/b", &none, &one);
	refs_plan(&transaction, "refs/x/a", &two, &none);
	assert_int_equal(refs_commit(&git, &transaction, "test", NULL), -1);
	assert_listed("refs/x/a\n");
	assert_int_equal(refs_swap(&git, "refs/x/a", &one, &two, "test", NULL), 0);
	assert_int_equal(refs_commit(&git, &transaction, "test", NULL), 0);
	assert_listed("refs/x/b\n");
}

static void replacing_turns_a_ref_into_a_folder_and_spares_the_neighbours(void **state)
{
	AUTO(refs) wanted = { 0 };
	struct oid none = { 0 };
	AUTO(git) git = { 0 };
	struct oid one;
	struct oid two;

	(void)state;
	make_repository(&git, &one, &two);
	assert_int_equal(refs_swap(&git, "refs/x/a", &none, &one, "test", NULL), 0);
	assert_int_equal(refs_swap(&git, "refs/xy/a", &none, &one, "test", NULL), 0);
	refs_add(&wanted, "refs/x/", "a/b", &two);
	assert_int_equal(refs_replace(&git, "refs/x/", &wanted, NULL), 0);
	assert_listed("refs/x/a/b\nrefs/xy/a\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_valid_exactly_when_git_says_so),
		scratch_test(a_saved_list_loads_sorted_with_its_targets),
		cmocka_unit_test(malformed_lines_are_errors),
		cmocka_unit_test(lookups_and_clashes_go_by_whole_components),
		scratch_test(a_transaction_with_one_stale_value_changes_nothing),
		scratch_test(replacing_turns_a_ref_into_a_folder_and_spares_the_neighbours),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
