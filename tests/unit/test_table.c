#include "cmd/ui/table.h"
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

static void assert_gives_way(size_t width, const char *expected)
{
	static const struct table_column columns[] = {
		{ .title = "NAME" },
		{ .title = "BRANCH", .optional = 2 },
		{ .title = "MODE", .optional = 1 },
		{ .title = "DETAIL", .wraps = true },
	};
	AUTO(table) table = TABLE(columns);

	table_add(&table, "cafe\u0301 🎉");
	table_add(&table, "sessions/cafe");
	table_add(&table, "clone");
	table_add(&table, "the file 日本語の文書.txt is not yet committed");
	auto_free char *text = table_render(&table, width);
	assert_string_equal(text, expected);
}

static void optional_columns_go_in_their_order_and_the_last_one_wraps(void **state)
{
	(void)state;
	assert_gives_way(60, "NAME     BRANCH         MODE   DETAIL\n"
			     "cafe\u0301 🎉  sessions/cafe  clone  the file 日本語の文書.txt is\n"
			     "                               not yet committed\n");
	assert_gives_way(41, "NAME     BRANCH         MODE\n"
			     "cafe\u0301 🎉  sessions/cafe  clone\n"
			     "  the file 日本語の文書.txt is not yet\n"
			     "  committed\n");
	assert_gives_way(14, "NAME     MODE\n"
			     "cafe\u0301 🎉  clone\n"
			     "  the file\n"
			     "  日本語の文書.txt\n"
			     "  is not yet\n"
			     "  committed\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(columns_align_by_width_and_cells_stay_on_their_line),
		cmocka_unit_test(only_flexible_columns_give_way_and_only_so_far),
		cmocka_unit_test(optional_columns_go_in_their_order_and_the_last_one_wraps),
	};

	/* The heading would be bold on a terminal. */
	setenv("NO_COLOR", "1", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
