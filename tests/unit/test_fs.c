#include <errno.h>
#include <pwd.h>
#include <stdio.h>

#include "base/copy.h"
#include "tests/unit/scratch.h"

enum { NOBODY = 65534 };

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

static void a_copied_folder_replaces_a_link_and_leaves_its_target_alone(void **state)
{
	(void)state;
	shell("mkdir -p from to; mkdir -m 777 from/sub; mkdir -m 700 aside; ln -s ../aside to/sub");
	assert_int_equal(copy_tree(AT_FDCWD, "from", AT_FDCWD, "to", NULL), 0);
	auto_free char *modes = shell_output("stat -c %A aside to/sub");
	assert_string_equal(modes, "drwx------\ndrwxrwxrwx\n");
}

/* The C library keeps one record for all threads, which the next look-up overwrites. */
static void the_home_outlasts_another_look_up_of_a_user(void **state)
{
	const struct passwd *user = getpwuid(getuid());
	auto_free char *expected = user ? str_dup(user->pw_dir) : NULL;

	(void)state;
	unsetenv("HOME");
	const char *home = path_home();
	assert_non_null(getpwuid(getuid() ? 0 : NOBODY));
	assert_true(str_eq(home, expected));
}

/* What a copy of this program does in the next test. */
static int replace_self_and_print_path(void)
{
	if (rename("upgrade", "program") < 0)
		return 1;
	auto_free char *self = path_self();
	return puts(path_basename(str_or(self, "nowhere"))) < 0;
}

static void the_program_is_still_found_after_an_upgrade(void **state)
{
	auto_free char *self = path_self();

	(void)state;
	assert_int_equal(fs_copy(AT_FDCWD, self, AT_FDCWD, "program", NULL), 0);
	auto_free char *found = shell_output("touch upgrade; ./program --replace-self");
	assert_string_equal(found, "program\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		scratch_test(reading_beneath_follows_no_link_and_waits_for_no_fifo),
		scratch_test(reading_tells_a_missing_file_from_a_large_one),
		scratch_test(creating_copying_and_renaming_overwrite_nothing),
		scratch_test(replacing_writes_through_no_link_and_leaves_no_sibling),
		scratch_test(a_copy_has_the_content_mode_and_time),
		scratch_test(mkdirs_makes_parents_and_stops_at_a_file),
		scratch_test(a_long_listing_is_complete),
		scratch_test(a_copied_folder_replaces_a_link_and_leaves_its_target_alone),
		cmocka_unit_test(the_home_outlasts_another_look_up_of_a_user),
		scratch_test(the_program_is_still_found_after_an_upgrade),
	};

	if (argc > 1 && str_eq(argv[1], "--replace-self"))
		return replace_self_and_print_path();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
