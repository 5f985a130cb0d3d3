#include "base/path.h"
#include "base/str.h"
#include "base/strv.h"
#include "tests/unit/unit.h"

static void assert_holds(const struct strv *list, const char *expected)
{
	auto_free char *joined = strv_join(list, "|");

	assert_string_equal(joined, expected);
	assert_null(strv_argv(list)[list->len]);
}

static void a_number_has_nothing_around_it(void **state)
{
	const char *const *bad =
		ARGV("", "-", " 1", "1 ", "+1", "1x", "0x1", "1.5", "9223372036854775808");
	int64_t value = 0;

	(void)state;
	for (; *bad; bad++)
		assert_false(str_to_int(*bad, &value));
	assert_true(str_to_int("-42", &value) && value == -42);
	assert_true(str_to_int("9223372036854775807", &value) && value == INT64_MAX);
}

static void comparisons_cope_with_null_and_short_text(void **state)
{
	(void)state;
	assert_true(str_eq(NULL, NULL));
	assert_false(str_eq("", NULL));
	assert_false(str_ends("c", "abc"));
	assert_true(str_ends("abc", "bc"));
	assert_null(str_after("a", "ab"));
	assert_string_equal(str_after("abc", "ab"), "c");
	assert_string_equal(str_or("", "fallback"), "fallback");
}

static void next_keeps_empty_fields_and_split_drops_them(void **state)
{
	char text[] = " a::b:\n";
	char *cursor = str_trim(text);
	auto_strv split = { 0 };
	auto_strv fields = { 0 };

	(void)state;
	strv_split(&split, cursor, ':');
	assert_holds(&split, "a|b");
	for (const char *field; (field = str_next(&cursor, ':'));)
		strv_add(&fields, field);
	assert_holds(&fields, "a||b");
}

static void sorting_drops_repeats_and_allows_searching(void **state)
{
	auto_strv list = { 0 };

	(void)state;
	assert_false(strv_search(&list, "a"));
	strv_add_all(&list, ARGV("b", "a", "b", "B", "a"));
	strv_sort(&list);
	assert_holds(&list, "B|a|b");
	assert_true(strv_search(&list, "b"));
	assert_false(strv_search(&list, "c"));
}

static void setting_a_variable_replaces_every_entry_of_that_name_only(void **state)
{
	auto_strv env = { 0 };

	(void)state;
	strv_add_all(&env, ARGV("A=1", "AB=2", "A=3"));
	strv_set_env(&env, "A", strv_get_env(&env, "A"));
	assert_holds(&env, "AB=2|A=1");
	strv_set_env(&env, "A", NULL);
	assert_holds(&env, "AB=2");
	assert_null(strv_get_env(&env, "A"));
}

static void a_path_is_within_whole_components_only(void **state)
{
	(void)state;
	assert_true(path_within("/a/b", "/a"));
	assert_true(path_within("/a", "/a"));
	assert_true(path_within("/a", "/"));
	assert_false(path_within("/ab", "/a"));
	assert_false(path_within("/a", "/a/b"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_number_has_nothing_around_it),
		cmocka_unit_test(comparisons_cope_with_null_and_short_text),
		cmocka_unit_test(next_keeps_empty_fields_and_split_drops_them),
		cmocka_unit_test(sorting_drops_repeats_and_allows_searching),
		cmocka_unit_test(setting_a_variable_replaces_every_entry_of_that_name_only),
		cmocka_unit_test(a_path_is_within_whole_components_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
