/* Our reader and writer of indexes, and our judgement of paths, beside real git's. */
#include "tests/unit/scratch.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/git/listing.h"

enum {
	SHA1 = SHA1_DIGEST_SIZE,
	SHA256 = SHA256_DIGEST_SIZE,
	RANDOM_PATHS = 20000,
};

static void make_repo(size_t hash_bytes)
{
	shell(hash_bytes == SHA1 ? "git init -q" : "git init -q --object-format=sha256");
	shell("git config user.name T; git config user.email t@example.invalid\n"
	      "mkdir -p dir/deep other; ln -s a link\n"
	      "for name in a ab abc abcd abcde abcdef abcdefg dir.c dir/b dir/deep/c other/d; do\n"
	      "	echo $name >$name\n"
	      "done\n"
	      "chmod +x ab; touch -d '1 hour ago' a; git add .\n"
	      "git update-index --add --cacheinfo 160000,$(git hash-object a),module\n"
	      "git commit -qm first");
}

static int read_index(struct index *index, size_t hash_bytes, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, ".git", NULL);

	index_free(index);
	return index_read(index, dir, hash_bytes, err);
}

/* As `git ls-files --stage --debug` does. */
static void describe(const struct index_entry *entry, size_t hash_bytes, struct buf *text)
{
	const struct index_stat *stat = &entry->stat;
	struct oid oid = hash_to_oid(entry->hash, hash_bytes);

	buf_format(text, "%o %s %u\t%s\n", entry->mode, oid.hex, entry->stage, entry->path);
	buf_format(text, "  ctime: %u:%u\n  mtime: %u:%u\n", stat->ctime_sec, stat->ctime_nsec,
		   stat->mtime_sec, stat->mtime_nsec);
	buf_format(text, "  dev: %u\tino: %u\n  uid: %u\tgid: %u\n  size: %u\n", stat->dev,
		   stat->ino, stat->uid, stat->gid, stat->size);
}

static void assert_read_as_git_does(struct index *index, size_t hash_bytes)
{
	auto_free char *expected =
		shell_output("git ls-files --stage --debug | sed 's/.flags:.*//'");
	auto_buf text = { 0 };

	assert_int_equal(read_index(index, hash_bytes, NULL), 0);
	VEC_EACH(entry, index)
		describe(entry, hash_bytes, &text);
	assert_string_equal(buf_str(&text), expected);
}

static void assert_tree_is_head(const struct index *index)
{
	auto_free char *expected = shell_output("git rev-parse HEAD^{tree}");

	assert_non_null(index_tree_hash(index));
	struct oid oid = hash_to_oid(index_tree_hash(index), index->hash_bytes);
	assert_string_equal(oid.hex, str_trim(expected));
}

static void check_versions(size_t hash_bytes)
{
	AUTO(index) index = { 0 };

	make_repo(hash_bytes);
	assert_read_as_git_does(&index, hash_bytes);
	assert_tree_is_head(&index);
	/* A name too long for its length field, and extensions that may be passed over. */
	shell("git config index.threads 2; git config index.recordOffsetTable true\n"
	      "git update-index --untracked-cache --add \\\n"
	      "	--cacheinfo 100644,$(git hash-object a),dir/$(printf %05000d 0)\n"
	      "touch planned; git add -N planned\n"
	      "git update-index --skip-worktree ab; git update-index --assume-unchanged abc");
	for (int version = 3; version <= 4; version++) {
		assert_read_as_git_does(&index, hash_bytes);
		assert_int_equal(index.bytes.data[7], version);
		assert_null(index_tree_hash(&index));
		assert_true(index_find(&index, "planned")->intent_to_add);
		assert_true(index_find(&index, "ab")->skip_worktree);
		assert_true(index_find(&index, "abc")->assume_unchanged);
		const struct index_entry *plain = index_find(&index, "a");
		assert_false(plain->intent_to_add || plain->skip_worktree ||
			     plain->assume_unchanged);
		shell("git update-index --index-version 4");
	}
	assert_null(index_find(&index, "dir"));
	assert_string_equal(index.items[index_seek(&index, "dir/d")].path, "dir/deep/c");
	assert_int_equal(index_seek(&index, "z"), index.len);
}

static void every_version_is_read_as_git_reads_it(void **state)
{
	(void)state;
	check_versions(SHA1);
}

static void so_is_every_version_with_sha256(void **state)
{
	(void)state;
	check_versions(SHA256);
}

static void a_conflict_has_stages_and_no_entry_to_find(void **state)
{
	AUTO(index) index = { 0 };

	(void)state;
	make_repo(SHA1);
	shell("git checkout -qb side; echo side >a; git commit -qm side a\n"
	      "git checkout -q -; echo main >a; git commit -qm main a; ! git merge side");
	assert_read_as_git_does(&index, SHA1);
	assert_int_equal(index.items[2].stage, 3);
	assert_null(index_find(&index, "a"));
	assert_null(index_tree_hash(&index));
}

static void an_index_that_lists_only_part_of_the_files_is_refused(void **state)
{
	AUTO(index) index = { 0 };
	auto_error err = { 0 };

	(void)state;
	make_repo(SHA1);
	shell("git update-index --split-index");
	assert_int_equal(read_index(&index, SHA1, &err), -1);
	assert_error_says(&err, "only git reads");
	shell("git update-index --no-split-index; git sparse-checkout set --cone other");
	assert_read_as_git_does(&index, SHA1);
	shell("git sparse-checkout set --cone --sparse-index other");
	assert_int_equal(read_index(&index, SHA1, NULL), -1);
}

/* Without the cache tree, since an index that ends just before an extension is a whole one. */
static void an_index_that_is_cut_short_is_refused(void **state)
{
	auto_buf whole = { 0 };

	(void)state;
	shell("git init -q; mkdir dir; touch a dir/b dir/c; git add .");
	for (int round = 0; round < 2; round++) {
		buf_free(&whole);
		assert_int_equal(fs_read(AT_FDCWD, ".git/index", INDEX_MAX_BYTES, &whole, NULL), 0);
		for (size_t len = 0; len <= whole.len; len++) {
			AUTO(index) index = { 0 };
			auto_buf part = { 0 };

			buf_add(&part, whole.data, len);
			assert_int_equal(index_parse(&index, &part, SHA1, NULL),
					 len < whole.len ? -1 : 0);
		}
		shell("git update-index --index-version 4");
	}
}

static bool is_fresh_after(const char *script)
{
	AUTO(index) index = { 0 };
	struct statx stat;

	shell(script);
	assert_int_equal(read_index(&index, SHA1, NULL), 0);
	assert_int_equal(statx(AT_FDCWD, "a", AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &stat), 0);
	return index_entry_is_fresh(&index, index_find(&index, "a"), &stat);
}

static void only_an_untouched_file_older_than_the_index_is_fresh(void **state)
{
	(void)state;
	make_repo(SHA1);
	assert_true(is_fresh_after(":"));
	assert_false(is_fresh_after("touch -r a .git/index"));
	assert_true(is_fresh_after("touch .git/index"));
	assert_false(is_fresh_after("was=$(stat -c %z a); touch -r a date\n"
				    "while [ \"$(stat -c %z a)\" = \"$was\" ]; do\n"
				    "	echo b >a; touch -r date a\n"
				    "done"));
}

static void what_we_write_is_what_git_wrote(void **state)
{
	(void)state;
	for (size_t hash_bytes = SHA1; hash_bytes <= SHA256; hash_bytes += SHA256 - SHA1) {
		AUTO(index) index = { 0 };
		auto_buf file = { 0 };

		make_repo(hash_bytes);
		assert_int_equal(read_index(&index, hash_bytes, NULL), 0);
		record_cache_tree(&index);
		record_format(&index, &file);
		assert_int_equal(file.len, index.bytes.len);
		assert_memory_equal(file.data, index.bytes.data, file.len);
		shell("find . -mindepth 1 -delete");
	}
}

static char *random_path(unsigned *seed, int number)
{
	static const char *const pieces[] = {
		".git",
		".GiT",
		".g",
		"it",
		"git~1",
		"GIT",
		"~1",
		"~4",
		"modules",
		".gitmodules",
		"gitmod",
		"gi7eba",
		"gi7e",
		"~999",
		"~1234567",
		".",
		"..",
		" ",
		":",
		"/",
		"/",
		"/",
		"\\",
		"a",
		"hub",
		"\xe2\x80\x8c",
		"\xef\xbb\xbf",
		"\xff",
	};
	auto_buf path = { 0 };

	buf_format(&path, "%05d/", number);
	for (int left = 1 + rand_r(seed) % 4; left; left--)
		buf_add_str(&path, pieces[(size_t)rand_r(seed) % ARRAY_LEN(pieces)]);
	return buf_steal(&path);
}

static void no_path_that_git_refuses_is_ordinary(void **state)
{
	AUTO(index) accepted = { 0 };
	auto_strv paths = { 0 };
	auto_buf input = { 0 };
	size_t ordinary = 0;
	unsigned seed = 1;

	(void)state;
	for (int i = 0; i < RANDOM_PATHS; i++) {
		strv_add_owned(&paths, random_path(&seed, i));
		buf_format(&input, "%s %040d\t", i % 2 ? "120000" : "100644", 1);
		buf_add_record(&input, paths.items[i]);
	}
	assert_int_equal(fs_create(AT_FDCWD, "input", input.data, input.len, 0600, NULL), 0);
	shell("git init -q; git -c core.protectNTFS -c core.protectHFS update-index -z "
	      "--index-info <input 2>/dev/null");
	assert_int_equal(read_index(&accepted, SHA1, NULL), 0);
	for (size_t i = 0; i < paths.len; i++) {
		if (!names_are_ordinary(paths.items[i], i % 2))
			continue;
		if (!index_find(&accepted, paths.items[i]))
			fail_msg("git refuses '%s'", paths.items[i]);
		ordinary++;
	}
	assert_in_range(accepted.len, ordinary, RANDOM_PATHS * 9 / 10);
	assert_true(ordinary > accepted.len / 2);
}

static void everyday_names_are_ordinary(void **state)
{
	(void)state;
	for (const char *const *path =
		     ARGV(".gitmodules", ".gitignore", ".github/ci.yml", "git/a~1",
			  ".git-blame-ignore-revs", "a.git", "caf\xc3\xa9", "...");
	     *path; path++)
		assert_true(names_are_ordinary(*path, false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_version_is_read_as_git_reads_it),
		scratch_test(so_is_every_version_with_sha256),
		scratch_test(a_conflict_has_stages_and_no_entry_to_find),
		scratch_test(an_index_that_lists_only_part_of_the_files_is_refused),
		scratch_test(an_index_that_is_cut_short_is_refused),
		scratch_test(only_an_untouched_file_older_than_the_index_is_fresh),
		scratch_test(what_we_write_is_what_git_wrote),
		scratch_test(no_path_that_git_refuses_is_ordinary),
		cmocka_unit_test(everyday_names_are_ordinary),
	};

	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	return hash_load(NULL) < 0 ? 1 : cmocka_run_group_tests(tests, NULL, NULL);
}
