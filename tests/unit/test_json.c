#include "tests/unit/unit.h"

#include <string.h>

#include "base/buf.h"
#include "base/json_parse.h"

/* A literal with its length, so that it may hold NUL bytes. */
#define BYTES(literal) literal, sizeof(literal) - 1

struct example {
	const char *bytes;
	size_t len;
	const char *expected;
};

static void strict_parsing_refuses_what_cjson_lets_through(void **state)
{
	static const struct example examples[] = {
		{ BYTES("[] x"), "expected nothing more" },
		{ BYTES("[]\0x"), "NUL byte" },
		{ BYTES("[{\"a\":1,\n\"b\":2,\n\"\\u0061\":3}]"), "line 3: 'a' is repeated" },
		{ BYTES("\"a\\u0000b\""), "\\u0000" },
		{ BYTES("\"\\uZZZZ\""), "unknown escape" },
		{ BYTES("\"\\ud83d\""), "surrogate" },
		{ BYTES("\"a\tb\""), "control character" },
		{ BYTES("[01]"), "expected ',' or ']'" },
		{ BYTES("[1.]"), "expected a digit" },
		{ BYTES("[1,]"), "expected a value" },
		{ BYTES("// no\n1"), "expected a value" },
		{ BYTES("\"abc\\"), "unknown escape" },
		{ BYTES(""), "the text ends" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_json cJSON *json = NULL;
		auto_error err = { 0 };

		if (json_parse(examples[i].bytes, examples[i].len, &json, &err) == 0 ||
		    !strstr(err.message, examples[i].expected))
			fail_msg("%s gave: %s", examples[i].bytes, err.message);
		assert_null(json);
	}
}

static int parse_nested(size_t depth)
{
	auto_json cJSON *json = NULL;
	auto_buf text = { 0 };

	for (size_t i = 0; i < 2 * depth; i++)
		buf_add_char(&text, i < depth ? '[' : ']');
	return json_parse(text.data, text.len, &json, NULL);
}

static void nesting_is_limited(void **state)
{
	(void)state;
	assert_int_equal(parse_nested(JSON_MAX_DEPTH), 0);
	assert_int_equal(parse_nested(JSON_MAX_DEPTH + 1), -1);
}

static void relaxed_parsing_changes_no_value(void **state)
{
	static const struct example examples[] = {
		{ BYTES("[\"c:\\\\\", /* x */ \"a b\"] // y"), "[\"c:\\\\\",\"a b\"]" },
		{ BYTES("[\"http://h/*x*/\", \",]\",]"), "[\"http://h/*x*/\",\",]\"]" },
		{ BYTES("{\"a\":[1, // \"\r],/**/}"), "{\"a\":[1]}" },
		{ BYTES("\xef\xbb\xbf[\xc2\xa0true] // caf\xe9"), "[true]" },
		{ BYTES("\xff\xfe\"\0\xe9\0\x3d\xd8\x00\xde\"\0"), "\"é😀\"" },
		{ BYTES("\xfe\xff\0[\0]"), "[]" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(json_document) document = { 0 };

		assert_int_equal(
			json_parse_relaxed(examples[i].bytes, examples[i].len, &document, NULL), 0);
		auto_free char *printed = json_print(document.root);
		assert_string_equal(printed, examples[i].expected);
	}
}

static void relaxed_parsing_names_the_line_of_a_fault(void **state)
{
	static const struct example examples[] = {
		{ BYTES("[\n,]"), "line 2: expected a value" },
		{ BYTES("[1,\r\n\r\n,]"), "line 3: expected a value" },
		{ BYTES("/*\r\r*/ {a: 1}"), "line 3: expected a key in double quotes" },
		{ BYTES("{}\n/*/"), "line 2: this comment is never closed" },
		{ BYTES("\n[\"a\n]"), "line 2: this string is never closed" },
		{ BYTES("\n\"caf\xe9\""), "line 2: a string is not valid UTF-8" },
		{ BYTES("\xff\xfe[\0]"), "not valid UTF-16LE" },
		{ BYTES("[\0]\0"), "without a byte-order mark" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(json_document) document = { 0 };
		auto_error err = { 0 };

		if (json_parse_relaxed(examples[i].bytes, examples[i].len, &document, &err) == 0 ||
		    !strstr(err.message, examples[i].expected))
			fail_msg("%s gave: %s", examples[i].bytes, err.message);
	}
}

static void getters_mind_case_type_and_precision(void **state)
{
	auto_json cJSON *json = NULL;
	int64_t number = 0;
	bool flag = true;

	(void)state;
	assert_int_equal(json_parse(BYTES("{\"Name\":\"x\",\"n\":9007199254740991,\"half\":0.5,"
					  "\"big\":9007199254740993,\"b\":false,\"l\":[1]}"),
				    &json, NULL),
			 0);
	assert_string_equal(json_get_string(json, "Name"), "x");
	assert_null(json_get_string(json, "name"));
	assert_null(json_get_string(json, "n"));
	assert_null(json_get(json_get_array(json, "l"), "x"));
	assert_null(json_get_string(json_get_object(json, "l"), "x"));
	assert_true(json_get_int(json, "n", &number));
	assert_int_equal(number, 9007199254740991);
	assert_false(json_get_int(json, "big", &number));
	assert_false(json_get_int(json, "half", &number));
	assert_true(json_get_bool(json, "b", &flag));
	assert_false(flag);
}

static void output_is_exact_and_safe_on_a_terminal(void **state)
{
	auto_json cJSON *json = json_object();
	cJSON *list = json_add_array(json, "l");

	(void)state;
	json_add_int(list, NULL, INT64_MAX);
	json_add_bool(list, NULL, true);
	json_add_time(list, NULL, 0);
	json_add_time(list, NULL, 1);
	json_add_string(list, NULL, NULL);
	/* NOLINTNEXTLINE(misc-misleading-bidirectional): the override is the input under test */
	json_add_string(json, "s", "\x1b\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\x8f\xd8\x9c é\xff");
	auto_free char *printed = json_print(json);
	assert_string_equal(printed,
			    "{\"l\":[9223372036854775807,true,null,\"1970-01-01T00:00:01Z\",null],"
			    "\"s\":\"\\u001b\\u007f\\u009b\\u202e\\u200f\\u061c é\xef\xbf\xbd\"}");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(strict_parsing_refuses_what_cjson_lets_through),
		cmocka_unit_test(nesting_is_limited),
		cmocka_unit_test(relaxed_parsing_changes_no_value),
		cmocka_unit_test(relaxed_parsing_names_the_line_of_a_fault),
		cmocka_unit_test(getters_mind_case_type_and_precision),
		cmocka_unit_test(output_is_exact_and_safe_on_a_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
