#include "cmd/table.h"
#include "tests/unit/unit.h"

static void assert_renders(size_t width, const char *expected)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },
		{ .title = "SIZE", .right = true },
		{ .title = "NOTE", .flexible = true },
	};
	AUTO(table) table = TABLE(columns);

	table_add(&table, "日本語");
	table_add(&table, "1");
	table_add(&table, "a note of some length");
	table_add(&table, "a\nb");
	table_add(&table, "12345");
	table_add(&table, NULL);
	auto_free char *text = table_render(&table, width);
	assert_string_equal(text, expected);
}

static void columns_align_by_width_and_cells_stay_on_their_line(void **state)
{
	(void)state;
	assert_renders(0, "NAME     SIZE  NOTE\n"
			  "日本語      1  a note of some length\n"
			  "a\\nb    12345\n");
}

static void only_flexible_columns_give_way_and_only_so_far(void **state)
{
	(void)state;
	assert_renders(30, "NAME     SIZE  NOTE\n"
			   "日本語      1  a note of some…\n"
			   "a\\nb    12345\n");
	assert_renders(5, "NAME     SIZE  NOTE\n"
			  "日本語      1  a note of…\n"
			  "a\\nb    12345\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_align_by_width_and_cells_stay_on_their_line),
		cmocka_unit_test(only_flexible_columns_give_way_and_only_so_far),
	};

	/* The heading would be bold on a terminal. */
	setenv("NO_COLOR", "1", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
