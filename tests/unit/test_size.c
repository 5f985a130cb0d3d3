#include <sys/mount.h>

#include "tests/unit/scratch.h"
#include "worktree/size.h"

/* The total of `du` for some paths. It fails on what it cannot read, but still counts the rest. */
static int64_t du(const char *paths)
{
	auto_free char *script = str_format("du -sc -B1 %s | tail -n 1 | cut -f 1", paths);
	auto_free char *output = shell_output(script);
	int64_t bytes = 0;

	assert_true(str_to_int(str_trim(output), &bytes));
	return bytes;
}

static struct size measured(const char *name, const struct strv *caches)
{
	AUTO(size_meter) meter = { 0 };
	struct size size = { 0 };

	size_measure(&meter, AT_FDCWD, name, caches, &size);
	return size;
}

static void equals_du_for_every_kind_of_file(void **state)
{
	(void)state;
	shell("mkdir -p tree/a/many out; seq 50000 >tree/big; seq 50000 >out/big;"
	      "truncate -s 1G tree/sparse; ln -s ../out tree/link; mkfifo tree/pipe;"
	      "seq 600 | split -l 1 - tree/a/many/; cp -rl tree/a tree/twin");
	assert_int_equal(measured("tree", NULL).total, du("tree"));
	assert_int_equal(measured("tree/big", NULL).total, du("tree/big"));
	assert_int_equal(measured("tree/link", NULL).total, du("tree/link"));
	assert_int_equal(measured("absent", NULL).total, 0);
}

static void equals_du_for_deep_and_unreadable_folders(void **state)
{
	(void)state;
	make_deep_tree("tree", 1000);
	shell("mkdir tree/closed; seq 50000 >tree/closed/f; chmod 000 tree/closed");
	assert_int_equal(measured("tree", NULL).total, du("tree"));
}

static void one_meter_counts_a_shared_file_once(void **state)
{
	AUTO(size_meter) meter = { 0 };
	struct size first = { 0 };
	struct size second = { 0 };

	(void)state;
	shell("mkdir a b; seq 50000 >a/f; ln a/f b/f");
	size_measure(&meter, AT_FDCWD, "a", NULL, &first);
	size_measure(&meter, AT_FDCWD, "b", NULL, &second);
	assert_int_equal(first.total + second.total, du("a b"));
	assert_true(second.total < first.total);
}

static void caches_are_the_named_folders_only(void **state)
{
	auto_strv caches = { 0 };

	(void)state;
	shell("for d in build/deps build2 web/dist dist; do mkdir -p t/$d; seq 9000 >t/$d/f; done");
	strv_add_all(&caches, ARGV("build", "build/deps", "web/dist"));
	struct size size = measured("t", &caches);
	assert_int_equal(size.caches, du("t/build t/web/dist"));
	assert_int_equal(size.total, du("t"));
}

static void unshared_leaves_out_what_is_linked_elsewhere(void **state)
{
	(void)state;
	shell("mkdir pool; seq 50000 >pool/shared; ln pool/shared outside;"
	      "seq 20000 >pool/own; ln pool/own pool/twin");
	assert_int_equal(size_unshared(AT_FDCWD, "pool"), du("pool") - du("outside"));
}

static void a_bind_mount_is_not_counted(void **state)
{
	(void)state;
	allow_mounts();
	shell("mkdir -p tree/mount out; seq 50000 >out/f");
	int64_t expected = du("tree") - du("tree/mount");
	assert_int_equal(mount("out", "tree/mount", NULL, MS_BIND, NULL), 0);
	assert_int_equal(measured("tree", NULL).total, expected);
	assert_int_equal(umount("tree/mount"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(equals_du_for_every_kind_of_file),
		scratch_test(equals_du_for_deep_and_unreadable_folders),
		scratch_test(one_meter_counts_a_shared_file_once),
		scratch_test(caches_are_the_named_folders_only),
		scratch_test(unshared_leaves_out_what_is_linked_elsewhere),
		scratch_test(a_bind_mount_is_not_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
