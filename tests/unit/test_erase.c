#include <sys/mount.h>

#include "base/erase.h"
#include "tests/unit/scratch.h"

static void assert_erases(const char *name)
{
	auto_error err = { 0 };

	if (erase(AT_FDCWD, name, &err) < 0)
		fail_msg("%s", err.message);
	assert_false(fs_exists(AT_FDCWD, name));
}

static void deletes_links_but_not_what_they_point_to(void **state)
{
	(void)state;
	shell("mkdir -p tree/a out; echo keep >out/f; chmod 500 out; mkfifo tree/pipe;"
	      "ln -s ../../out tree/a/link; ln out/f tree/hard; ln -s out top");
	assert_erases("tree");
	assert_erases("top");
	shell("grep -q keep out/f; test $(stat -c %a out) = 500");
}

static void what_is_already_gone_is_no_error(void **state)
{
	(void)state;
	assert_erases("absent");
}

static void names_that_lead_elsewhere_are_refused(void **state)
{
	(void)state;
	shell("mkdir -p out/sub; touch out/f; ln -s out link");
	for (const char *const *name = ARGV("", ".", "link/", "link/.", "out/sub/.."); *name;
	     name++)
		assert_int_equal(erase(AT_FDCWD, *name, NULL), -1);
	shell("test -f out/f");
}

static void deletes_closed_and_read_only_folders(void **state)
{
	(void)state;
	shell("mkdir -p tree/a/b/c; touch tree/a/f tree/a/b/f tree/a/b/c/f;"
	      "chmod 400 tree/a/b/c; chmod 000 tree/a/b; chmod 500 tree/a; chmod 000 tree");
	assert_erases("tree");
}

static void deletes_a_tree_thousands_of_levels_deep(void **state)
{
	(void)state;
	make_deep_tree("tree", 3000);
	assert_erases("tree");
}

static void a_bind_mount_stops_it_and_keeps_its_content(void **state)
{
	(void)state;
	allow_mounts();
	auto_error err = { 0 };

	shell("mkdir -p tree/mount out; touch out/f");
	assert_int_equal(mount("out", "tree/mount", NULL, MS_BIND, NULL), 0);
	assert_int_equal(erase(AT_FDCWD, "tree/mount", NULL), -1);
	assert_int_equal(erase(AT_FDCWD, "tree", &err), -1);
	assert_error_says(&err, "'tree/mount': it is a mount point");
	assert_int_equal(umount("tree/mount"), 0);
	assert_erases("tree");
	shell("test -f out/f");
}

static void a_mounted_file_stops_it_too(void **state)
{
	(void)state;
	allow_mounts();
	auto_error err = { 0 };

	shell("mkdir tree; touch tree/mount; echo keep >out");
	assert_int_equal(mount("out", "tree/mount", NULL, MS_BIND, NULL), 0);
	assert_int_equal(erase(AT_FDCWD, "tree", &err), -1);
	assert_error_says(&err, "'tree/mount': it is a mount point");
	assert_int_equal(umount("tree/mount"), 0);
	shell("grep -q keep out");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(deletes_links_but_not_what_they_point_to),
		scratch_test(what_is_already_gone_is_no_error),
		scratch_test(names_that_lead_elsewhere_are_refused),
		scratch_test(deletes_closed_and_read_only_folders),
		scratch_test(deletes_a_tree_thousands_of_levels_deep),
		scratch_test(a_bind_mount_stops_it_and_keeps_its_content),
		scratch_test(a_mounted_file_stops_it_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
