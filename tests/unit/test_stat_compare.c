#include "tests/unit/scratch.h"
#include "worktree/inspect/status.h"

enum { SHA1_BYTES = 20, ROUNDS = 56, MOST_STEPS = 3 };

/* Old files, so that the index vouches for them. `kept` is ignored, but holds a tracked file. */
#define MAKE_TREE                                                                                  \
	"git init -q --template= tree; cd tree; mkdir -p a/b a-b kept/in ':(top)'\n"               \
	"for f in f 'g*' a.c a/f a/b/f a/b/g a-b/f kept/in/f ':(top)/f'; do echo 1 >\"$f\"; "      \
	"done\n"                                                                                   \
	": >empty; ln -s f link; printf '*.o\\nbuild/\\nkept/\\n' >.gitignore\n"                   \
	"find . -name .git -prune -o -exec touch -hd 2001-01-01 {} +\n"                            \
	"git add -f .; git commit -qm first"

/* Each does something to the file $f or in the folder $d, if it still can. */
static const char *const steps[] = {
	"echo 2 >\"$f\"",
	"echo 2 >\"$f\"; touch -hd 2001-01-01 \"$f\"",
	"touch -h \"$f\"",
	": >\"$f\"",
	"chmod +x \"$f\"",
	"rm \"$f\"",
	"rm \"$f\"; ln -s a \"$f\"",
	"rm \"$f\"; mkdir \"$f\"",
	"rm \"$f\"; mkdir \"$f\"; echo 1 >\"$f/in\"",
	"rm \"$f\"; mkfifo \"$f.pipe\"",
	"git update-index --assume-unchanged \"./$f\"; echo 2 >\"$f\"",
	"git update-index --skip-worktree \"./$f\"; rm \"$f\"",
	"git rm -q --cached \"./$f\"",
	"echo 2 >\"$f\"; git add \"./$f\"",
	"echo 2 >\"$f\"; git commit -qam next; echo 3 >\"$f\"",
	"echo 1 >\"$d/new\"",
	"echo 1 >\"$d/new\"; git add -N \"./$d/new\"",
	"echo 1 >\"$d/[x].o\"",
	"mkdir -p \"$d/void/void\"",
	"mkdir -p \"$d/build/x\"; echo 1 >\"$d/build/x/y\"",
	"mkdir -p \"$d/mixed\"; echo 1 >\"$d/mixed/y.o\"",
	"mkdir -p \"$d/mixed/x\"; echo 1 >\"$d/mixed/x/y\"",
	"mkdir -p \"$d/env\"; echo '*' >\"$d/env/.gitignore\"",
	"git init -q --template= \"$d/nested\"",
	"git init -q --template= \"$d\"",
	"mv \"$d\" moved; ln -s \"$PWD/moved\" \"$d\"",
	"rm -r \"$d\"; echo 1 >\"$d\"",
	"git update-index --add --cacheinfo 160000,$(git rev-parse @),s; mkdir s; git commit -qm s",
};
static const char *const files[] = { "f",     "g*",        "a.c",      "a/f",   "a/b/f",
				     "a-b/f", "kept/in/f", ":(top)/f", "empty", "link" };
static const char *const folders[] = { ".", "a", "a/b", "a-b", "kept", "kept/in", ":(top)" };

struct look {
	struct git git;
	struct index index;
	struct stat_compare compared;
	int tree;
};

static void look_free(struct look *look)
{
	git_free(&look->git);
	index_free(&look->index);
	stat_compare_free(&look->compared);
	fd_close(&look->tree);
}

static void look_at_tree(struct look *look)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, "tree/.git", NULL);

	look->tree = fs_open_dir(AT_FDCWD, "tree", NULL);
	look->git.cwd = str_dup("tree");
	git_user_env(&look->git.env);
	git_own_env(&look->git.env);
	assert_int_equal(index_read(&look->index, git_dir, SHA1_BYTES, NULL), 0);
	assert_int_equal(stat_compare_take(look->tree, &look->index, &(struct index){ 0 },
					   &look->compared, NULL),
			 0);
}

static void assert_list(const struct strv *list, const char *expected)
{
	auto_free char *joined = strv_join(list, " ");

	assert_string_equal(joined, expected);
}

static void a_fresh_tree_is_proven_unchanged_and_measured(void **state)
{
	AUTO(look) look = { .tree = -1 };

	(void)state;
	shell(MAKE_TREE);
	look_at_tree(&look);
	assert_list(&look.compared.suspects, "");
	assert_list(&look.compared.strangers, "");
	auto_free char *bytes = shell_output("du -sB1 --exclude=.git tree");
	assert_int_equal(look.compared.bytes, strtoll(bytes, NULL, 10));
	assert_false(look.compared.has_hard_links);
}

static void only_what_differs_is_named(void **state)
{
	AUTO(look) look = { .tree = -1 };

	(void)state;
	shell(MAKE_TREE "; rm a/f; ln f a/b/x.o; mkdir -p new/in; touch new/in/f");
	look_at_tree(&look);
	assert_list(&look.compared.suspects, "a/f f");
	assert_list(&look.compared.strangers, "a/b/x.o new");
	assert_true(look.compared.has_hard_links);
}

static void a_file_of_the_index_s_own_second_is_proven_by_its_bytes(void **state)
{
	AUTO(look) look = { .tree = -1 };

	(void)state;
	/* The filter gives `a.c` a blob that is not its bytes, as an unnoticed edit would. */
	shell(MAKE_TREE "; echo 'a.c filter=other' >.git/attributes\n"
			"touch -d '2002-01-01 00:00:00.1' f a.c\n"
			"git -c core.attributesFile=.git/attributes -c filter.other.clean='echo 2' "
			"add f a.c; touch -d '2002-01-01 00:00:00.9' .git/index");
	look_at_tree(&look);
	assert_list(&look.compared.suspects, "a.c");
}

static void an_unreadable_folder_is_a_failure(void **state)
{
	AUTO(look) look = { .tree = -1 };
	AUTO(stat_compare) again = { 0 };
	auto_error err = { 0 };

	(void)state;
	skip_as_root();
	shell(MAKE_TREE);
	look_at_tree(&look);
	shell("chmod 0 tree/a/b");
	assert_int_equal(
		stat_compare_take(look.tree, &look.index, &(struct index){ 0 }, &again, &err), -1);
	assert_error_says(&err, "a/b");
}

static char *describe(const struct tree_status *status)
{
	const struct strv *lists[] = { &status->files, &status->submodules, &status->changed,
				       &status->ignored, &status->flagged };
	auto_strv lines = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(lists); i++)
		strv_add_owned(&lines, strv_join(lists[i], " "));
	return strv_join(&lines, "\n");
}

/* False if the index differs from HEAD, so that there was nothing to compare. */
static bool agrees_with_git(const char *script)
{
	const char *scratch = "GIT_INDEX_FILE=.git/scratch";
	AUTO(tree_status) quick = { 0 };
	AUTO(tree_status) full = { 0 };
	AUTO(look) look = { .tree = -1 };
	struct oid head_tree;

	look_at_tree(&look);
	assert_int_equal(git_resolve(&look.git, "HEAD^{tree}", &head_tree, NULL), 0);
	if (!stat_compare_index_makes(&look.index, &head_tree))
		return false;
	assert_int_equal(tree_status_read(&look.git, scratch, look.tree, &full, NULL), 0);
	assert_int_equal(tree_status_complete(&look.git, scratch, look.tree, &look.index,
					      &look.compared, &quick, NULL),
			 0);
	VEC_EACH(path, &full.changed)
		if (!strv_search(&look.compared.suspects, *path) &&
		    !path_within_any(*path, &look.compared.strangers))
			fail_msg("'%s' was overlooked after:\n%s", *path, script);
	auto_free char *expected = describe(&full);
	auto_free char *found = describe(&quick);
	if (!str_eq(found, expected))
		fail_msg("git says:\n%s\nand not:\n%s\nafter:\n%s", expected, found, script);
	return true;
}

static void nothing_that_git_finds_is_overlooked(void **state)
{
	unsigned seed = 1;
	size_t compared = 0;

	(void)state;
	shell(MAKE_TREE "; mv ../tree ../model");
	for (size_t round = 0; round < ROUNDS; round++) {
		auto_buf script = { 0 };

		buf_add_str(&script, "rm -rf tree; cp -a model tree; cd tree\n"
				     "git update-index --refresh; set +e\n");
		/* Every step comes first at least once. */
		for (size_t i = 0, count = 1 + (size_t)rand_r(&seed) % MOST_STEPS; i < count; i++) {
			const char *file = files[(size_t)rand_r(&seed) % ARRAY_LEN(files)];
			const char *folder = folders[(size_t)rand_r(&seed) % ARRAY_LEN(folders)];

			buf_format(&script, "f='%s' d='%s'; %s; true\n", file, folder,
				   steps[(i ? (size_t)rand_r(&seed) : round) % ARRAY_LEN(steps)]);
		}
		shell(script.data);
		compared += agrees_with_git(script.data);
	}
	assert_true(compared > ROUNDS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_fresh_tree_is_proven_unchanged_and_measured),
		scratch_test(only_what_differs_is_named),
		scratch_test(a_file_of_the_index_s_own_second_is_proven_by_its_bytes),
		scratch_test(an_unreadable_folder_is_a_failure),
		scratch_test(nothing_that_git_finds_is_overlooked),
	};

	isolate_git();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
