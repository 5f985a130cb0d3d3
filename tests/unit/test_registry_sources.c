#include <string.h>

#include "base/str.h"
#include "sessions/registries/sources.h"
#include "tests/unit/unit.h"

/* "=" before a main one and "+" before an extra one. */
static char *describe(const struct registry_sources *list)
{
	auto_buf out = { 0 };

	VEC_EACH(source, list)
		buf_format(&out, "%s%c%s;", str_or(source->name, ""),
			   source->role == REGISTRY_MAIN ? '=' : '+', source->url);
	return buf_steal(&out);
}

static void each_format_gives_its_registries_without_secrets(void **state)
{
	static const struct {
		enum manager manager;
		const char *text, *found;
	} cases[] = {
		{ MANAGER_NPM,
		  "\xef\xbb\xbfregistry=http://old\r\nregistry = "
		  "\"https://u:secret@m/n/?t=secret\"\r\n"
		  "; registry=http://no\n@s:registry=http://s/@s\n//m/:_authToken=secret\n"
		  "proxy=http://no\n@t:registry=http://${HOST}/",
		  "=https://m/n/;@s+http://s/@s;" },
		{ MANAGER_YARN, "registry \"http://m\"\n", "=http://m;" },
		{ MANAGER_YARN,
		  "npmRegistryServer: 'http://m'\nnpmScopes:\n  s:\n    npmRegistryServer: "
		  "http://s",
		  "=http://m;s+http://s;" },
		{ MANAGER_PIP,
		  "[global]\nindex-url = http://m # http://no\nextra-index-url =\n  http://a\n  "
		  "http://b",
		  "=http://m;+http://a;+http://b;" },
		{ MANAGER_UV,
		  "[[index]]\nurl = \"http://a\"\n[[index]]\nurl = \"http://m\"\ndefault = true",
		  "+http://a;=http://m;" },
		{ MANAGER_CARGO,
		  "[source.m]\nregistry = \"sparse+http://m/\"\n[source.crates-io]\nreplace-with = "
		  "'m'\n"
		  "[source.no]\nregistry = \"http://no\"\n[registries.r]\nindex = \"http://r\"",
		  "sparse:m=http://m/;git:r+http://r;" },
		{ MANAGER_GO, "GOPROXY=http://a|http://b,direct\n", "=http://a;=http://b;" },
		{ MANAGER_MAVEN,
		  "<!-- <mirror><url>http://no</url></mirror> --><mirror><mirrorOf>*</mirrorOf>\n"
		  "<url>http://m</url></mirror><repository><url>http://r</url></repository>",
		  "*=http://m;+http://r;" },
		{ MANAGER_MAVEN,
		  "<mirror><url>http://no</url><blocked> true </blocked></mirror>"
		  "<mirror><url>http://m</url><blocked>false</blocked></mirror>"
		  "<mirror><url>http://n</url><!-- <blocked>true</blocked> --></mirror>",
		  "+http://m;+http://n;" },
		{ MANAGER_GRADLE, "/*\nmaven { url 'http://no' }\n*/\nmaven { url 'http://m' }",
		  "+http://m;" },
		{ MANAGER_GRADLE, "// maven http://no\nmaven { url 'http://m' }", "+http://m;" },
		{ MANAGER_GEM, "---\n:sources:\n- http://a\n- http://b\n:x: http://no",
		  "=http://a;=http://b;" },
		{ MANAGER_BUNDLER, "BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"http://m\"",
		  "=http://m;" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		AUTO(registry_sources) list = { 0 };

		registry_sources_parse(&list, cases[i].manager, cases[i].text);
		auto_free char *found = describe(&list);
		assert_string_equal(found, cases[i].found);
	}
}

static bool allows(const struct registry_sources *list, const char *destination)
{
	auto_strv destinations = { 0 };

	registry_sources_destinations(list, &destinations);
	return strv_has(&destinations, destination);
}

static void a_public_registry_counts_until_a_mirror_replaces_it(void **state)
{
	AUTO(registry_sources) list = { 0 };

	(void)state;
	registry_sources_add(&list, MANAGER_GO, REGISTRY_EXTRA, NULL, "http://extra.test");
	assert_true(allows(&list, "proxy.golang.org:443"));
	assert_true(allows(&list, "extra.test:80"));
	registry_sources_add(&list, MANAGER_GO, REGISTRY_MAIN, NULL, "https://mirror.test");
	assert_false(allows(&list, "proxy.golang.org:443"));
	assert_true(allows(&list, "mirror.test:443"));
	registry_sources_add(&list, MANAGER_GO, REGISTRY_MAIN, NULL, "https://proxy.golang.org");
	assert_true(allows(&list, "sum.golang.org:443"));
	assert_false(allows(&list, "mirror.test:443"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_format_gives_its_registries_without_secrets),
		cmocka_unit_test(a_public_registry_counts_until_a_mirror_replaces_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
