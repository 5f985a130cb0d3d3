#include "tests/unit/unit.h"

#include "sandbox/env.h"

static void terminal_locale_and_editor_pass(void **state)
{
	auto_strv env = { 0 };

	(void)state;
	sandbox_env_filter(ARGV("TERM=xterm", "LC_ALL=C", "EDITOR=vi -c x=1", "NO_COLOR="), &env);
	assert_int_equal(env.len, 4);
	assert_string_equal(strv_get_env(&env, "EDITOR"), "vi -c x=1");
	assert_string_equal(strv_get_env(&env, "NO_COLOR"), "");
}

static void all_else_stays_out(void **state)
{
	auto_strv env = { 0 };

	(void)state;
	sandbox_env_filter(ARGV("GH_TOKEN=x", "SSH_AUTH_SOCK=/s", "LD_PRELOAD=/l", "HOME=/h",
				"GIT_DIR=/g", "LC_TOKEN=x", "TERM_TOKEN=x", "TER=x", "term=x",
				"TERM", "=x", "", "LANG=C"),
			   &env);
	assert_int_equal(env.len, 1);
	assert_string_equal(env.items[0], "LANG=C");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terminal_locale_and_editor_pass),
		cmocka_unit_test(all_else_stays_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
