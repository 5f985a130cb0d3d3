/* What needs no server. tests/cli/github.bats covers redirects, limits and broken replies. */
#include "tests/unit/unit.h"

#include <string.h>

#include "base/http.h"
#include "base/str.h"
#include "base/url.h"

static void an_origin_is_read_one_way_or_not_at_all(void **state)
{
	static const char *const examples[][2] = {
		{ "HTTPS://Example.COM:443/a?b", "https://example.com" },
		{ "http://example.com:443#x", "http://example.com:443" },
		{ "http://[::1]:8080/", "http://[::1]:8080" },
		{ "https://example.com/@other.example", "https://example.com" },
		{ "https://example.com@other.example/", NULL },
		{ "https://example.com\\.other.example/", NULL },
		{ "https://example.com:0/", NULL },
		{ "https://example.com/a\r\nb", NULL },
		{ "https:///example.com", NULL },
		{ "ftp://example.com/", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *origin = url_origin(examples[i][0]);

		if (!str_eq(origin, examples[i][1]))
			fail_msg("%s gave %s", examples[i][0], str_or(origin, "nothing"));
	}
}

static void a_base_url_can_take_a_path(void **state)
{
	static const char *const examples[][2] = {
		{ "https://example.com", "https://example.com" },
		{ "https://example.com/api/v3//", "https://example.com/api/v3" },
		{ "https://example.com/api?key=1", NULL },
		{ "https://example.com/api#", NULL },
		{ "https://example.com/a b", NULL },
		{ "https://user@example.com/", NULL },
		{ "", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		auto_free char *base = url_base(examples[i][0]);

		if (!str_eq(base, examples[i][1]))
			fail_msg("%s gave %s", examples[i][0], str_or(base, "nothing"));
	}
}

static void encoded_text_cannot_end_its_part_of_a_url(void **state)
{
	auto_free char *encoded = url_encode("a/b&c#d+é%_");

	(void)state;
	assert_string_equal(encoded, "a%2Fb%26c%23d%2B%C3%A9%25_");
}

static void the_next_page_is_found_among_other_links(void **state)
{
	static const char *const examples[][2] = {
		{ "<p>; rel=\"prev\", <n?a=1,2;3>; rel=\"next\", <l>; rel=\"last\"", "n?a=1,2;3" },
		{ "<n>;REL=next", "n" },
		{ "<n>; title=\"a, <b>\"; rel=\"last next\"", "n" },
		{ "<p>; title=\"; rel=next\"; rel=\"prev\"", NULL },
		{ "<p>; rel=\"next-archive\"", NULL },
		{ "", NULL },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(examples); i++) {
		AUTO(http_reply) reply = { 0 };
		auto_free char *next = NULL;

		strv_add(&reply.headers, "link:<f>; rel=first");
		strv_format(&reply.headers, "link:%s", examples[i][0]);
		assert_int_equal(http_next_page(&reply, &next, NULL), 0);
		if (!str_eq(next, examples[i][1]))
			fail_msg("%s gave %s", examples[i][0], str_or(next, "nothing"));
	}
}

static void a_broken_link_header_is_not_the_last_page(void **state)
{
	AUTO(http_reply) reply = { 0 };
	auto_free char *next = NULL;

	(void)state;
	strv_add(&reply.headers, "link:<cut; rel=next");
	assert_int_equal(http_next_page(&reply, &next, NULL), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_origin_is_read_one_way_or_not_at_all),
		cmocka_unit_test(a_base_url_can_take_a_path),
		cmocka_unit_test(encoded_text_cannot_end_its_part_of_a_url),
		cmocka_unit_test(the_next_page_is_found_among_other_links),
		cmocka_unit_test(a_broken_link_header_is_not_the_last_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
