#include <sys/mount.h>

#include "tests/unit/scratch.h"
#include "worktree/files/size.h"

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

static void a_large_tree_gives_the_same_answers_on_threads(void **state)
{
	auto_strv caches = { 0 };

	(void)state;
	shell("for d in $(seq -f t/cache/%g 8) $(seq -f t/src/%g 8); do mkdir -p $d;"
	      "seq 60 | split -l 1 - $d/; done; cp -rl t/src t/twin; cp -rl t/src/1 out");
	strv_add(&caches, "cache");
	struct size size = measured("t", &caches);
	assert_int_equal(size.total, du("t"));
	assert_int_equal(size.caches, du("t/cache"));
	assert_int_equal(size_unshared(AT_FDCWD, "t"), du("t") - du("out/*"));
}

static void a_tracked_measurement_gives_up_at_any_other_folder(void **state)
{
	auto_close int git_dir = -1;
	AUTO(index) index = { 0 };

	(void)state;
	shell("git init -q --object-format=sha1 repo; mkdir -p t/a/b t/a-b t/a0 t/\303\244; cd t;"
	      "for d in a/b a-b a0 \303\244; do seq 9 >$d/f; done; seq 9 >a.c;"
	      "git --git-dir=../repo/.git add .; seq 9000 >a/untracked");
	git_dir = open("repo/.git", O_PATH | O_CLOEXEC);
	assert_int_equal(index_read(&index, git_dir, 20, NULL), 0);
	for (const char *const *extra = ARGV("a", "a-", "a/b/c", "a0/b", "0", "z"); *extra;
	     extra++) {
		auto_free char *path = str_format("t/%s", *extra);
		bool added = mkdir(path, 0700) == 0;
		AUTO(size_meter) meter = { 0 };
		struct size size;

		assert_int_equal(size_measure_tracked(&meter, "t", &index, &size), !added);
		if (added)
			assert_int_equal(rmdir(path), 0);
		else
			assert_int_equal(size.total, du("t"));
	}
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
		scratch_test(a_large_tree_gives_the_same_answers_on_threads),
		scratch_test(a_tracked_measurement_gives_up_at_any_other_folder),
		scratch_test(a_bind_mount_is_not_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
