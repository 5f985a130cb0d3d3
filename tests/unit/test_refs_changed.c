#include "base/str.h"
#include "tests/unit/scratch.h"
#include "worktree/git/refs_changed.h"

#define A "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define B "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"
#define EARLIER                                                                                    \
	A " refs/heads/a\n" A " refs/heads/b\n" A " refs/remotes/o/HEAD refs/heads/a\n" B          \
	  " refs/tags/v\n"
#define PACKED                                                                                     \
	"# pack-refs with: peeled sorted \n" A " refs/heads/a\n" A " refs/heads/b\n" B             \
	" refs/tags/v\n^" A "\n"

/* NULL if only git can tell. */
static void assert_changed(const char *change, const char *expected)
{
	const struct buf earlier = { (char *)EARLIER, strlen(EARLIER), 0 };
	auto_strv names = { 0 };
	auto_free char *script = str_format(
		"rm -rf git; mkdir -p git/refs/heads git/refs/remotes/o git/refs/own; cd git;"
		"printf '%%s' '" PACKED
		"' >packed-refs; echo 'ref: refs/heads/a' >refs/remotes/o/HEAD; %s",
		change);

	shell(script);
	assert_int_equal(refs_changed_since("git", &earlier, ARGV("refs/own"), &names),
			 expected != NULL);
	auto_free char *text = strv_join(&names, " ");
	if (expected)
		assert_string_equal(text, expected);
}

static void the_same_refs_stored_otherwise_are_no_change(UNUSED void **state)
{
	assert_changed("true", "");
	assert_changed("echo " A " >refs/heads/b; sed -i '/heads.b/s/^a*/" B "/' packed-refs", "");
	assert_changed("touch refs/heads/a.lock refs/own/x; echo 'ref: refs/gone' >refs/heads/c",
		       "");
}

static void every_move_is_found(UNUSED void **state)
{
	assert_changed("echo " B " >refs/heads/b", "refs/heads/b");
	assert_changed("sed -i '/heads.b/s/^a*/" B "/' packed-refs", "refs/heads/b");
	assert_changed("sed -i /heads.b/d packed-refs", "refs/heads/b");
	assert_changed("echo " A " refs/heads/0 >>packed-refs", "refs/heads/0");
	assert_changed("printf '" A " refs/z' >>packed-refs", "refs/z");
	assert_changed("echo 'ref: refs/heads/b' >refs/remotes/o/HEAD", "refs/remotes/o/HEAD");
	assert_changed("echo junk >refs/heads/c", "refs/heads/c");
	assert_changed("rm packed-refs", "refs/heads/a refs/heads/b refs/tags/v");
}

static void what_is_unusual_is_left_to_git(UNUSED void **state)
{
	assert_changed("ln -s ../remotes refs/heads/link", NULL);
	assert_changed("mkfifo refs/heads/pipe", NULL);
	assert_changed("echo junk >>packed-refs", NULL);
	assert_changed("touch 'refs/heads/*'", NULL);
	assert_changed("touch commondir", NULL);
	assert_changed("mkdir reftable", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_same_refs_stored_otherwise_are_no_change),
		scratch_test(every_move_is_found),
		scratch_test(what_is_unusual_is_left_to_git),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
