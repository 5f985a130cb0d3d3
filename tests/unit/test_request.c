#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/str.h"
#include "base/wire.h"
#include "sessions/gateway/requests/request_check.h"
#include "tests/unit/unit.h"

static void assert_outcome(int result, const struct error *err, const char *complaint)
{
	assert_int_equal(result, complaint ? -1 : 0);
	if (complaint && !strstr(err->message, complaint))
		fail_msg("'%s' lacks '%s'", err->message, complaint);
}

static void assert_parse(const char *text, const char *complaint)
{
	auto_strv fields = { 0 };
	AUTO(request) request = { 0 };
	auto_error err = { 0 };

	strv_split(&fields, text, '|');
	assert_outcome(request_parse(strv_argv(&fields), &request, &err), &err, complaint);
}

static void a_request_has_a_reason_and_one_kind_of_right(void **state)
{
	static const char *const cases[][2] = {
		{ "reason=r|domain=d", NULL },
		{ "reason=r|folder=/|read=/a|write=/b|word=x|word=", NULL },
		{ "reason=r|folder=/|outside|word=x", NULL },
		{ "domain=d", "--reason" },
		{ "reason= \n|domain=d", "--reason" },
		{ "reason=r", "one kind" },
		{ "reason=r|folder=/|outside|read=/a|word=x", "one kind" },
		{ "reason=r|folder=/|domain=d|word=x", "takes no command" },
		{ "reason=r|outside", "-- CMD" },
		{ "reason=r|outside|word=x", "no folder" },
		{ "reason=r|folder=sub|outside|word=x", "no folder" },
		{ "reason=r|folder=/|read=|word=x", "empty" },
		{ "reason=r|domain=a|domain=b", "repeated" },
		{ "reason=r|folder=/|outside|word=x|env=A=b", "unknown" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_parse(cases[i][0], cases[i][1]);
}

static void reasons_and_paths_are_limited(void **state)
{
	auto_free char *longest = str_format("domain=d|reason=%0*d", REQUEST_MAX_REASON_BYTES, 0);
	auto_free char *longer = str_format("%sx", longest);
	auto_buf paths = { 0 };

	(void)state;
	assert_parse(longest, NULL);
	assert_parse(longer, "at most 1000 bytes");
	buf_add_str(&paths, "reason=r|folder=/|word=x");
	for (int i = 0; i < REQUEST_MAX_PATHS; i++)
		buf_format(&paths, "|read=/%d", i);
	assert_parse(paths.data, NULL);
	buf_add_str(&paths, "|write=/more");
	assert_parse(paths.data, "at most 16 paths");
}

static void a_quoted_word_hides_nothing(void **state)
{
	static const char *const cases[][2] = {
		{ "make", "make" },     { "", "''" },
		{ "a; b", "'a; b'" },   { "a\\nb", "'a\\nb'" },
		{ "a\nb", "$'a\\nb'" }, { "'\\\r\033[2K", "$'\\'\\\\\\x0d\\x1b[2K'" },
		{ "\xff", "$'\\xff'" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *quoted = request_quote(cases[i][0]);

		assert_string_equal(quoted, cases[i][1]);
	}
}

static void assert_domain(const struct sandbox_settings *settings, const char *domain,
			  const char *complaint)
{
	auto_error err = { 0 };

	assert_outcome(request_check_domain(settings, domain, &err), &err, complaint);
}

static void a_domain_is_refused_by_the_rule_that_forbids_it(void **state)
{
	AUTO(sandbox_settings) settings = { .network.on = true };

	(void)state;
	rule_list_add(&settings.denied_domains, "*.bad.test", LAYER_USER, "line 1");
	rule_list_add(&settings.denied_domains, "good.test:22", LAYER_USER, "line 2");
	assert_domain(&settings, "good.test", NULL);
	assert_domain(&settings, "*", NULL);
	assert_domain(&settings, "good.test:22", "line 2");
	assert_domain(&settings, "A.Bad.Test.", "line 1");
	assert_domain(&settings, "*.a.bad.test:443", "line 1");
	assert_domain(&settings, "https://good.test/", "good.test");

	rule_list_add(&settings.domain_ceiling, "*.corp.test", LAYER_FLOOR, "line 3");
	assert_domain(&settings, "a.corp.test:443", NULL);
	assert_domain(&settings, "*.corp.test", NULL);
	assert_domain(&settings, "good.test", "organisation");
	assert_domain(&settings, "*", "organisation");

	settings.review = true;
	assert_domain(&settings, "a.corp.test", "--review");
	settings.review = settings.network.on = false;
	assert_domain(&settings, "a.corp.test", "no network");
}

static void a_message_must_be_small_and_arrive_whole(void **state)
{
	const struct wire_limits limits = { .max_bytes = 4, .timeout_ms = 1 };
	AUTO(wire_message) message = { 0 };
	auto_error err = { 0 };
	int ends[2];

	(void)state;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	auto_close int reader = ends[0];
	auto_close int writer = ends[1];
	assert_int_equal(wire_send(writer, 1, ARGV("abc"), NULL, 0, NULL), 0);
	assert_outcome(wire_receive_within(reader, limits, &message, &err), &err, NULL);
	assert_int_equal(write(writer, "x", 1), 1);
	assert_outcome(wire_receive_within(reader, limits, &message, &err), &err, "in time");
	assert_int_equal(wire_send(writer, 1, ARGV("abcd"), NULL, 0, NULL), 0);
	assert_outcome(wire_receive_within(reader, limits, &message, &err), &err, "limit of 4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_has_a_reason_and_one_kind_of_right),
		cmocka_unit_test(reasons_and_paths_are_limited),
		cmocka_unit_test(a_quoted_word_hides_nothing),
		cmocka_unit_test(a_domain_is_refused_by_the_rule_that_forbids_it),
		cmocka_unit_test(a_message_must_be_small_and_arrive_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
