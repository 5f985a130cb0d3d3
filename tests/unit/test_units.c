#include "tests/unit/unit.h"

#include <string.h>

#include "base/units.h"

struct example {
	const char *text;
	int64_t value;
};

typedef int parser(const char *text, int64_t *value, struct error *err);

static void assert_parses(parser *parse, const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int64_t value = -1;

		if (parse(examples[i].text, &value, NULL) < 0 || value != examples[i].value)
			fail_msg("'%s' gave %lld", examples[i].text, (long long)value);
	}
}

static void assert_refuses(parser *parse, const char *text, const char *cause)
{
	auto_error err = { 0 };
	int64_t value = 7;

	if (parse(text, &value, &err) == 0 || !strstr(err.message, cause))
		fail_msg("'%s' was not refused with '%s'", text, cause);
	assert_int_equal(value, 7);
}

static void assert_prints(char *(*print)(int64_t), const struct example *examples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		auto_free char *text = print(examples[i].value);

		assert_string_equal(text, examples[i].text);
	}
}

static void sizes_are_read_in_any_spelling(void **state)
{
	static const struct example examples[] = {
		{ "0", 0 },
		{ "4096", 4096 },
		{ "1k", 1024 },
		{ "500M", 500 << 20 },
		{ "20gb", 20LL << 30 },
		{ " 1.5 GiB ", 3LL << 29 },
		{ "0.25t", 1LL << 38 },
		{ "9223372036854775807", INT64_MAX },
	};

	(void)state;
	assert_parses(units_parse_size, examples, ARRAY_LEN(examples));
}

static void ages_are_read_in_any_spelling(void **state)
{
	static const struct example examples[] = {
		{ "0", 0 },       { "30s", 30 },     { "90M", 5400 },      { "1.5h", 5400 },
		{ "7d", 604800 }, { "2W", 1209600 }, { "2 days", 172800 },
	};

	(void)state;
	assert_parses(units_parse_age, examples, ARRAY_LEN(examples));
}

static void unclear_amounts_are_refused(void **state)
{
	static const char *const unclear[] = {
		"", "h", "-1h", "1,5h", "1.h", "1h30m", "1e3s", "60"
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(unclear); i++)
		assert_refuses(units_parse_age, unclear[i], "such as 30s");
	assert_refuses(units_parse_size, "5 days", "such as 500M");
	assert_refuses(units_parse_size, "9223372036854775808", "too large");
	assert_refuses(units_parse_size, "8388608T", "too large");
	assert_refuses(units_parse_age, "99999999999999999w", "too large");
}

static void amounts_are_printed_in_the_largest_fitting_unit(void **state)
{
	static const struct example sizes[] = {
		{ "0 B", 0 },           { "1023 B", 1023 },        { "1.0 KiB", 1024 },
		{ "1.0 MiB", 1048575 }, { "96.6 MiB", 101298176 }, { "8388608.0 TiB", INT64_MAX },
	};
	static const struct example ages[] = {
		{ "0s", -5 }, { "59s", 59 }, { "1m", 60 }, { "23h", 86399 }, { "30d", 2592000 },
	};
	auto_free char *leap_day = units_time(951827696);

	(void)state;
	assert_prints(units_size, sizes, ARRAY_LEN(sizes));
	assert_prints(units_age, ages, ARRAY_LEN(ages));
	assert_string_equal(leap_day, "2000-02-29T12:34:56Z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read_in_any_spelling),
		cmocka_unit_test(ages_are_read_in_any_spelling),
		cmocka_unit_test(unclear_amounts_are_refused),
		cmocka_unit_test(amounts_are_printed_in_the_largest_fitting_unit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
