#include <errno.h>

#include "tests/unit/scratch.h"

static void reading_beneath_follows_no_link_and_waits_for_no_fifo(void **state)
{
	auto_buf content = { 0 };

	(void)state;
	shell("mkdir -p tree/sub; echo secret >out; echo fine >tree/sub/f; mkfifo tree/pipe;"
	      "ln -s ../out tree/link; ln -s sub tree/alias");
	auto_close int fd = fs_open_dir(AT_FDCWD, "tree", NULL);
	const char *const *path = ARGV("link", "alias/f", "../out", "/dev/null", "pipe", "sub");
	for (; *path; path++)
		assert_int_equal(fs_read_beneath(fd, *path, 100, &content, NULL), -1);
	assert_int_equal(fs_read_beneath(fd, "sub/f", 100, &content, NULL), 0);
	assert_string_equal(content.data, "fine\n");
}

static void reading_tells_a_missing_file_from_a_large_one(void **state)
{
	auto_buf content = { 0 };
	auto_error err = { 0 };

	(void)state;
	shell("printf 12345 >f");
	assert_int_equal(fs_read(AT_FDCWD, "absent", 5, &content, &err), -1);
	assert_int_equal(err.errnum, ENOENT);
	assert_int_equal(fs_read(AT_FDCWD, "f", 4, &content, &err), -1);
	assert_error_says(&err, "larger than the limit of 4 bytes");
	assert_int_equal(err.errnum, 0);
	assert_int_equal(fs_read(AT_FDCWD, "f", 5, &content, &err), 0);
}

static void creating_copying_and_renaming_overwrite_nothing(void **state)
{
	(void)state;
	shell("echo old >taken; echo new >source; ln -s target dangling");
	for (const char *const *name = ARGV("taken", "dangling"); *name; name++) {
		assert_int_equal(fs_create(AT_FDCWD, *name, "x", 1, 0644, NULL), -1);
		assert_int_equal(fs_copy(AT_FDCWD, "source", AT_FDCWD, *name, NULL), -1);
		assert_int_equal(fs_rename(AT_FDCWD, "source", AT_FDCWD, *name, NULL), -1);
	}
	assert_int_equal(fs_rename(AT_FDCWD, "source", AT_FDCWD, "free", NULL), 0);
	shell("grep -q old taken; grep -q new free; test ! -e target");
}

static void replacing_writes_through_no_link_and_leaves_no_sibling(void **state)
{
	(void)state;
	shell("echo old >target; ln -s target link");
	assert_int_equal(fs_replace(AT_FDCWD, "link", "new", 3, 0600, NULL), 0);
	shell("grep -q old target; grep -q new link; test $(ls | wc -l) = 2");
}

static void a_copy_has_the_content_mode_and_time(void **state)
{
	(void)state;
	shell("seq 100000 >a; chmod 700 a; touch -d @1000000 a");
	assert_int_equal(fs_copy(AT_FDCWD, "a", AT_FDCWD, "b", NULL), 0);
	shell("cmp a b; test $(stat -c %a,%Y b) = 700,1000000");
}

static void mkdirs_makes_parents_and_stops_at_a_file(void **state)
{
	(void)state;
	assert_int_equal(fs_mkdirs(AT_FDCWD, "a/b/c", 0700, NULL), 0);
	assert_int_equal(fs_mkdirs(AT_FDCWD, "a/b/c", 0700, NULL), 0);
	shell("touch a/b/c/file");
	assert_int_equal(fs_mkdirs(AT_FDCWD, "a/b/c/file", 0700, NULL), -1);
}

static void a_long_listing_is_complete(void **state)
{
	auto_strv names = { 0 };

	(void)state;
	shell("seq 3000 | xargs touch");
	auto_close int fd = fs_open_dir(AT_FDCWD, ".", NULL);
	assert_int_equal(fs_list(fd, &names, NULL), 0);
	strv_sort(&names);
	assert_int_equal(names.len, 3000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(reading_beneath_follows_no_link_and_waits_for_no_fifo),
		scratch_test(reading_tells_a_missing_file_from_a_large_one),
		scratch_test(creating_copying_and_renaming_overwrite_nothing),
		scratch_test(replacing_writes_through_no_link_and_leaves_no_sibling),
		scratch_test(a_copy_has_the_content_mode_and_time),
		scratch_test(mkdirs_makes_parents_and_stops_at_a_file),
		scratch_test(a_long_listing_is_complete),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
