#include "base/text.h"
#include "tests/unit/scratch.h"

static void assert_owned_equal(char *owned, const char *expected)
{
	assert_string_equal(owned, expected);
	free(owned);
}

static void nothing_that_steers_a_terminal_stays(void **state)
{
	static const char *const cases[][2] = {
		{ "plain é 日本 🙂", "plain é 日本 🙂" },
		{ "\033[2J\r\a\x7f", "\\x1b[2J\\x0d\\x07\\x7f" },
		{ "a\n\tb", "a\\n\\tb" },
		{ "\xc2\x9b", "\\u009b" },
		{ "\x9b", "\\x9b" },
		{ "\xe2\x80\xae!\xe2\x80\xac", "\\u202e!\\u202c" },
		{ "\xc0\x9b", "\\xc0\\x9b" },                   /* an overlong escape */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },          /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past the last code point */
		{ "\xe6\x97", "\\xe6\\x97" },                   /* cut short */
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_owned_equal(text_printable(cases[i][0]), cases[i][1]);
	assert_owned_equal(text_printable_lines("a\n\tb\r"), "a\n\tb\\x0d");
}

static void only_invalid_utf8_is_replaced(void **state)
{
	(void)state;
	assert_owned_equal(text_valid_utf8("é\033\xff!"), "é\033\xef\xbf\xbd!");
}

static void a_shell_reads_a_quoted_word_back(void **state)
{
	const char *const *word = ARGV("", "a b", "it's", "$(echo x)`echo y`", "*", "~", "a\nb\\");

	(void)state;
	for (; *word; word++) {
		auto_free char *quoted = text_shell_word(*word);
		auto_free char *script = str_format("set -- %s; printf %%s \"$#$1\"", quoted);
		auto_free char *expected = str_format("1%s", *word);

		assert_owned_equal(shell_output(script), expected);
	}
	assert_owned_equal(text_shell_word("sessions/fix-1.2"), "sessions/fix-1.2");
}

static void width_is_in_columns(void **state)
{
	(void)state;
	assert_int_equal(text_width("e\xcc\x81"), 1);
	assert_int_equal(text_width("a日本"), 5);
	assert_owned_equal(text_truncate("日本語", 6), "日本語");
	assert_owned_equal(text_truncate("日本語", 5), "日本…");
	assert_owned_equal(text_truncate("日本語", 4), "日…");
	assert_owned_equal(text_truncate("abc", 0), "");
}

static void only_a_likely_slip_gets_a_suggestion(void **state)
{
	const char *const *names = ARGV("list", "rm", "run", "restore", "cleanup");
	static const char *const cases[][2] = {
		{ "lsit", "list" },     { "LIST", "list" },   { "rnu", "run" },
		{ "clean", "cleanup" }, { "res", "restore" }, { "banana", "none" },
		{ "x", "none" },        { "", "none" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_string_equal(str_or(text_nearest(cases[i][0], names), "none"), cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_that_steers_a_terminal_stays),
		cmocka_unit_test(only_invalid_utf8_is_replaced),
		scratch_test(a_shell_reads_a_quoted_word_back),
		cmocka_unit_test(width_is_in_columns),
		cmocka_unit_test(only_a_likely_slip_gets_a_suggestion),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
