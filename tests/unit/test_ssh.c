#include "tests/unit/unit.h"

#include <string.h>

#include "base/argv_encode.h"
#include "base/str.h"
#include "sessions/ssh/remote_run.h"

static void every_byte_survives_in_a_form_that_no_shell_touches(void **state)
{
	auto_strv pieces = { 0 };
	auto_strv words = { 0 };
	auto_strv back = { 0 };
	auto_buf all = { 0 };

	(void)state;
	/* Words of every length, so that the cuts fall at each place of an escape. */
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		strv_add(&words, buf_str(&all));
		buf_add_char(&all, (char)byte);
	}
	strv_add_all(&words, ARGV(all.data, "_41", ",", ""));
	auto_free char *encoded = argv_encode(strv_argv(&words));
	assert_int_equal(strspn(encoded, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					 "0123456789-./_, "),
			 strlen(encoded));
	strv_split(&pieces, encoded, ' ');
	assert_int_equal(argv_decode(strv_argv(&pieces), &back, NULL), 0);
	assert_int_equal(back.len, words.len);
	for (size_t i = 0; i < words.len; i++)
		assert_string_equal(back.items[i], words.items[i]);
}

static void damaged_words_are_refused(void **state)
{
	const char *const *damaged = ARGV("a", "a,b", "_", "_4", "_4,", "_zz,", "_00,", "a b,");

	(void)state;
	for (const char *const *at = damaged; *at; at++) {
		auto_strv words = { 0 };

		assert_int_equal(argv_decode(ARGV(*at), &words, NULL), -1);
	}
}

static void assert_sieved(const char *stream, const char *expected)
{
	size_t len = strlen(stream);

	for (size_t step = 1; step <= len; step++) {
		AUTO(stream_filter) filter = { .unwanted = "#mark" };
		auto_buf out = { 0 };

		for (size_t at = 0; at < len; at += step)
			stream_filter_feed(&filter, stream + at, step < len - at ? step : len - at,
					   &out);
		buf_add_str(&out, buf_str(&filter.held));
		assert_string_equal(buf_str(&out), expected);
		assert_int_equal(filter.found, !str_eq(stream, expected));
	}
}

static void a_filter_takes_out_only_the_mark_however_the_stream_is_cut(void **state)
{
	(void)state;
	assert_sieved("#mark", "");
	assert_sieved("a##mar#markb#", "a##marb#");
	assert_sieved("mark #mar k#ma", "mark #mar k#ma");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_survives_in_a_form_that_no_shell_touches),
		cmocka_unit_test(damaged_words_are_refused),
		cmocka_unit_test(a_filter_takes_out_only_the_mark_however_the_stream_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
