/* The network's decisions and parsers. Nothing here opens a socket. */
#include <string.h>

#include "base/str.h"
#include "sandbox/net/forward.h"
#include "sandbox/net/socks.h"
#include "sessions/gateway/network/allow_list.h"
#include "tests/unit/unit.h"

static struct destination destination(const char *text)
{
	struct destination to = { 0 };

	assert_int_equal(destination_parse(text, 443, &to, NULL), 0);
	return to;
}

static void rules_match_every_spelling_and_nothing_more(void **state)
{
	static const struct {
		const char *rule, *to;
		bool matches;
	} cases[] = {
		{ "Example.TEST.", "example.test:22", true },
		{ "example.test", "EXAMPLE.test.", true },
		{ "example.test", "a.example.test", false },
		{ "example.test", "example.test.evil.test", false },
		{ "*.example.test", "a.b.example.test", true },
		{ "*.example.test", "example.test", false },
		{ "*.example.test", "badexample.test", false },
		{ "*.example.test:80", "a.example.test", false },
		{ "example.test:443", "example.test", true },
		{ "*", "[::1]:1", true },
		{ "*:443", "example.test:80", false },
		{ "*:80", "example.test:80", true },
		{ "192.0.2.1", "[::ffff:c000:201]", true },
		{ "[2001:DB8:0::1]", "[2001:db8::0001]:80", true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(destination) to = destination(cases[i].to);

		if (domain_rule_matches(cases[i].rule, &to) != cases[i].matches)
			fail_msg("%s against %s", cases[i].rule, cases[i].to);
	}
}

static void malformed_rules_and_odd_numbers_are_refused(void **state)
{
	const char *const *texts =
		ARGV("", ".", "a..b", ".a", "a..", "*a", "a.*", "*.*.a", "*.", "a:", "a:0",
		     "a:65536", "http://a", "a/b", "u@a", "a b", "-a", "b\xc3\xbc.test", "::1",
		     "[::g]", "[1]", "[fe80::1%eth0]", "*.192.0.2.1", "127.1", "2130706433",
		     "0x7f000001", "0177.0.0.1", "127.0.0.0X1", "1.2.3.4.5", "256.1.1.1", "0");

	(void)state;
	for (; *texts; texts++)
		if (domain_rule_check(*texts, NULL) == 0)
			fail_msg("accepted '%s'", *texts);
	assert_int_equal(domain_rule_check("3m.0x.test", NULL), 0);
}

static void assert_scope(enum address_scope scope, const char *const *texts)
{
	struct in6_addr mine;
	struct in6_addr address;
	struct addresses own = { &mine, 1, 1 };

	assert_true(address_parse("203.0.113.7", &mine));
	for (; *texts; texts++) {
		assert_true(address_parse(*texts, &address));
		if (address_scope(&address, &own) != scope)
			fail_msg("%s has scope %d", *texts, address_scope(&address, &own));
	}
}

static void addresses_are_judged_in_every_form(void **state)
{
	(void)state;
	assert_scope(SCOPE_PUBLIC, ARGV("203.0.113.8", "172.15.255.255", "172.32.0.0",
					"100.63.255.255", "100.128.0.0", "223.255.255.255",
					"2001:db8::1", "64:ff9b::203.0.113.8", "2002:cb00:7108::"));
	assert_scope(SCOPE_LOCAL,
		     ARGV("127.0.0.1", "127.255.0.9", "10.1.2.3", "172.16.0.0", "172.31.255.255",
			  "192.168.1.1", "100.64.0.1", "198.19.0.1", "[::1]", "fd12::1", "fec0::1",
			  "::ffff:10.0.0.1", "64:ff9b::127.0.0.1", "64:ff9b:1::203.0.113.8",
			  "2002:c0a8:101::1", "2001:0:1:2:3:4:80ff:fffe", "203.0.113.7",
			  "64:ff9b::203.0.113.7"));
	assert_scope(SCOPE_METADATA, ARGV("169.254.169.254", "::ffff:a9fe:a9fe",
					  "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::", "fe80::1",
					  "fd00:ec2::254", "100.100.100.200", "168.63.129.16"));
	assert_scope(SCOPE_NO_HOST, ARGV("0.0.0.0", "0.1.2.3", "::", "224.0.0.1", "255.255.255.255",
					 "ff02::1", "::127.0.0.1", "::ffff:0:127.0.0.1"));
}

static void assert_admission(const struct network_rules *rules, const char *text,
			     enum admission_verdict verdict, enum address_scope widest)
{
	AUTO(destination) to = destination(text);
	AUTO(admission) admission = { 0 };

	admission_decide(rules, &to, &admission);
	if (admission.verdict != verdict || admission.widest != widest)
		fail_msg("%s: verdict %d, scope %d", text, admission.verdict, admission.widest);
}

static void denial_and_the_floor_beat_every_grant(void **state)
{
	AUTO(sandbox_settings) settings = { .network.on = true, .registries.on = true };
	AUTO(registry_sources) sources = { 0 };
	auto_strv approved = { 0 };
	struct network_rules rules = { &settings, &sources, &approved };

	(void)state;
	rule_list_add(&settings.allowed_domains, "*.a.test", LAYER_USER, "here");
	rule_list_add(&settings.denied_domains, "no.a.test", LAYER_USER, "here");
	strv_add_all(&approved, ARGV("asked.test", "no.a.test"));
	registry_sources_parse(&sources, MANAGER_NPM, "registry=http://mirror.test:81/");
	assert_admission(&rules, "x.a.test", ADMISSION_ALLOWED, SCOPE_PUBLIC);
	assert_admission(&rules, "asked.test", ADMISSION_ALLOWED, SCOPE_PUBLIC);
	assert_admission(&rules, "no.a.test", ADMISSION_FORBIDDEN, SCOPE_PUBLIC);
	assert_admission(&rules, "pypi.org", ADMISSION_ALLOWED, SCOPE_PUBLIC);
	registry_sources_take_npm(&sources, "https://default.test/");
	assert_admission(&rules, "default.test", ADMISSION_UNLISTED, SCOPE_PUBLIC);
	assert_admission(&rules, "mirror.test:81", ADMISSION_ALLOWED, SCOPE_METADATA);
	assert_admission(&rules, "mirror.test:82", ADMISSION_UNLISTED, SCOPE_PUBLIC);

	settings.local_network.origin.layer = LAYER_FLOOR;
	assert_admission(&rules, "mirror.test:81", ADMISSION_ALLOWED, SCOPE_PUBLIC);
	settings.local_network.on = true;
	rule_list_add(&settings.domain_ceiling, "x.a.test", LAYER_FLOOR, "there");
	assert_admission(&rules, "x.a.test", ADMISSION_ALLOWED, SCOPE_LOCAL);
	for (const char *const *to = ARGV("y.a.test", "asked.test", "mirror.test:81"); *to; to++)
		assert_admission(&rules, *to, ADMISSION_FORBIDDEN, SCOPE_PUBLIC);
	settings.network.on = false;
	assert_admission(&rules, "x.a.test", ADMISSION_FORBIDDEN, SCOPE_PUBLIC);
}

static void ambiguous_heads_are_refused(void **state)
{
	const char *const *fields =
		ARGV("A: b\nC: d", "A: b\rC: d", "A : b", "A: b\r\n c", ": b", "A", "A: \x7f",
		     "Host: a\r\nhost: b", "Content-Length: 1\r\nContent-Length: 1",
		     "Content-Length: -1", "Content-Length: +1", "Content-Length: 1, 1",
		     "Content-Length: 99999999999999999999", "Transfer-Encoding: gzip, chunked",
		     "Content-Length: 1\r\nTransfer-Encoding: chunked", "A: b\r\n\r\nC: d");

	(void)state;
	for (; *fields; fields++) {
		auto_free char *text = str_format("GET / HTTP/1.1\r\n%s\r\n\r\n", *fields);
		AUTO(head) head = { 0 };

		if (head_parse(text, strlen(text), &head, NULL) == 0)
			fail_msg("accepted '%s'", *fields);
	}
}

static void a_forwarded_head_names_only_the_checked_host(void **state)
{
	const char *text = "PUT HTTP://A.test.:80?q HTTP/1.1\r\nHost: b.test\r\nConnection: x\r\n"
			   "Proxy-Authorization: mine\r\nContent-Length:  5 \r\n\r\n";
	AUTO(destination) to = destination("a.test:80");
	AUTO(upstream) upstream = { 0 };
	AUTO(head) head = { 0 };
	auto_buf out = { 0 };

	(void)state;
	assert_int_equal(head_parse(text, strlen(text), &head, NULL), 0);
	assert_int_equal(head.content_length, 5);
	forward_head(&head, &to, &upstream, &out);
	assert_string_equal(out.data, "PUT /?q HTTP/1.1\r\nHost: a.test\r\nContent-Length: 5\r\n"
				      "Connection: close\r\n\r\n");
}

static void a_socks_name_is_not_cut_at_a_nul(void **state)
{
	AUTO(socks_message) message = { 0 };

	(void)state;
	assert_false(
		socks_parse((const uint8_t[]){ 5, 1, 0, 3, 3, 'a', 0, 'b', 1, 2 }, 10, &message));
	assert_true(
		socks_parse((const uint8_t[]){ 5, 1, 0, 3, 3, 'a', '.', 'b', 1, 2 }, 10, &message));
	assert_string_equal(message.authority, "a.b:258");
}

static void no_proxy_takes_names_suffixes_and_ranges(void **state)
{
	const char *list = "a.test, .b.test,c.test:80,10.0.0.0/8,::1";

	(void)state;
	for (const char *const *text =
		     ARGV("a.test", "x.a.test", "b.test", "c.test:80", "10.9.8.7", "[::1]");
	     *text; text++) {
		AUTO(destination) to = destination(*text);

		assert_true(upstream_is_bypassed(list, &to));
	}
	for (const char *const *text = ARGV("xa.test", "c.test", "11.0.0.1"); *text; text++) {
		AUTO(destination) to = destination(*text);

		assert_false(upstream_is_bypassed(list, &to));
		assert_true(upstream_is_bypassed("*", &to));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_match_every_spelling_and_nothing_more),
		cmocka_unit_test(malformed_rules_and_odd_numbers_are_refused),
		cmocka_unit_test(addresses_are_judged_in_every_form),
		cmocka_unit_test(denial_and_the_floor_beat_every_grant),
		cmocka_unit_test(ambiguous_heads_are_refused),
		cmocka_unit_test(a_forwarded_head_names_only_the_checked_host),
		cmocka_unit_test(a_socks_name_is_not_cut_at_a_nul),
		cmocka_unit_test(no_proxy_takes_names_suffixes_and_ranges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
