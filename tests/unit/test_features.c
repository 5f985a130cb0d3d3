#include <errno.h>
#include <string.h>

#include "sandbox/features.h"
#include "tests/unit/unit.h"

static void each_kind_of_machine_gets_its_own_fix(void **state)
{
	static const struct {
		struct surroundings found;
		int errnum;
		const char *part;
	} cases[] = {
		{ { .apparmor_restricts = true }, EPERM, "sudo cp '/a b' /etc/apparmor.d/" },
		{ { .apparmor_restricts = true, .in_container = true }, EPERM, "--security-opt" },
		{ { .in_container = true }, ENOSYS, "--security-opt" },
		{ { .wsl1 = true }, ENOSYS, "wsl --set-version" },
		{ { .apparmor_restricts = true }, ENOSYS, "Linux 5.14" },
		{ { .namespaces_off = true }, EPERM, "max_user_namespaces" },
		{ { .in_container = true }, ENOSPC, "max_user_namespaces" },
		{ { 0 }, ENOSPC, "max_user_namespaces" },
		{ { 0 }, EPERM, "security policy" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		auto_free char *remedy = feature_remedy(&cases[i].found, cases[i].errnum, "/a b");

		assert_non_null(strstr(remedy, cases[i].part));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		each_kind_of_machine_gets_its_own_fix) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
