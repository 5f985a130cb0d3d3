#include <stdatomic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "base/parallel.h"
#include "base/path.h"
#include "base/walk.h"
#include "tests/unit/scratch.h"

struct recorder {
	struct walker walker;
	struct strv seen;
	const char *skipped; /* the path not to enter */
	const char *trigger; /* the name at whose first visit `script` runs */
	const char *script;
	size_t left;
};

static void recorder_free(struct recorder *recorder)
{
	strv_free(&recorder->seen);
}

static enum walk_step record(struct walker *walker, const struct walk_entry *entry,
			     struct error *err)
{
	struct recorder *self = CONTAINER_OF(walker, struct recorder, walker);

	(void)err;
	strv_format(&self->seen, "%s%s%s", entry->path, S_ISLNK(entry->stat.stx_mode) ? "@" : "",
		    entry->is_mount ? "!" : "");
	if (self->script && str_eq(entry->name, self->trigger))
		shell(STEAL(self->script));
	return str_eq(entry->path, self->skipped) ? WALK_SKIP : WALK_ON;
}

static int count_left(struct walker *walker, const struct walk_entry *entry, struct error *err)
{
	(void)err;
	assert_true(fs_exists(entry->dir_fd, entry->name));
	CONTAINER_OF(walker, struct recorder, walker)->left++;
	return 0;
}

static int walk_tree(struct recorder *recorder, struct error *err)
{
	auto_close int fd = open("tree", O_PATH | O_CLOEXEC);

	recorder->walker.visit = record;
	recorder->walker.leave = count_left;
	return walk(fd, &recorder->walker, err);
}

static void assert_walk_sees(struct recorder *recorder, const char *expected)
{
	assert_int_equal(walk_tree(recorder, NULL), 0);
	strv_sort(&recorder->seen);
	auto_free char *seen = strv_join(&recorder->seen, " ");
	assert_string_equal(seen, expected);
}

static void visits_everything_and_follows_no_link(void **state)
{
	AUTO(recorder) recorder = { .skipped = "c" };

	(void)state;
	shell("mkdir -p tree/a/b tree/c out; touch tree/a/b/f tree/c/g out/secret;"
	      "ln -s ../out tree/link; mkfifo tree/pipe");
	assert_walk_sees(&recorder, "a a/b a/b/f c link@ pipe");
	assert_int_equal(recorder.left, 2);
}

static void goes_deeper_than_paths_and_descriptors_allow(void **state)
{
	AUTO(recorder) recorder = { 0 };
	struct rlimit before;

	(void)state;
	make_deep_tree("tree", 2000);
	getrlimit(RLIMIT_NOFILE, &before);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, before.rlim_max }), 0);
	int outcome = walk_tree(&recorder, NULL);
	setrlimit(RLIMIT_NOFILE, &before);
	assert_int_equal(outcome, 0);
	assert_int_equal(recorder.seen.len, 6000);
	assert_int_equal(recorder.left, 2000);
}

static void a_folder_swapped_for_a_link_is_not_entered(void **state)
{
	AUTO(recorder) recorder = { .trigger = "a", .script = "rmdir tree/a; ln -s ../out tree/a" };

	(void)state;
	shell("mkdir -p tree/a out; touch out/secret");
	assert_walk_sees(&recorder, "a a@");
}

static void a_folder_that_vanishes_is_no_error(void **state)
{
	AUTO(recorder) recorder = { .trigger = "a", .script = "rm -r tree/a" };

	(void)state;
	shell("mkdir -p tree/a/b");
	assert_walk_sees(&recorder, "a");
}

static void a_moved_folder_does_not_lead_the_way_back_outside(void **state)
{
	AUTO(recorder) recorder = { .trigger = "end", .script = "mv tree/$(seq -s / 50) out" };
	auto_error err = { 0 };

	(void)state;
	shell("mkdir -p out tree/$(seq -s / 100)/end");
	assert_int_equal(walk_tree(&recorder, &err), -1);
	assert_error_says(&err, "/49/50' was moved");
}

static void an_unreadable_folder_is_an_error_unless_skipped(void **state)
{
	(void)state;
	skip_as_root();
	AUTO(recorder) strict = { 0 };
	AUTO(recorder) lenient = { .walker.skip_unreadable = true };
	auto_error err = { 0 };

	shell("mkdir -p tree/closed/x tree/open/y; chmod 000 tree/closed");
	assert_int_equal(walk_tree(&strict, &err), -1);
	assert_error_says(&err, "cannot read 'closed': Permission denied");
	assert_walk_sees(&lenient, "closed open open/y");
}

static void a_bind_mount_is_reported_and_not_entered(void **state)
{
	(void)state;
	allow_mounts();
	AUTO(recorder) recorder = { 0 };

	shell("mkdir -p tree/mount out; touch out/secret");
	assert_int_equal(mount("out", "tree/mount", NULL, MS_BIND, NULL), 0);
	assert_walk_sees(&recorder, "mount!");
	assert_int_equal(umount("tree/mount"), 0);
}

/* A threaded walker that deletes what it sees, so that a folder left too early is not empty. */
struct sweeper {
	struct walker walker;
	struct strv seen[PARALLEL_MAX_WORKERS];
	atomic_bool busy[PARALLEL_MAX_WORKERS];
	const char *fatal; /* the name at which to fail */
};

static void sweeper_free(struct sweeper *sweeper)
{
	for (size_t i = 0; i < PARALLEL_MAX_WORKERS; i++)
		strv_free(&sweeper->seen[i]);
}

static enum walk_step sweep(struct walker *walker, const struct walk_entry *entry,
			    struct error *err)
{
	struct sweeper *self = CONTAINER_OF(walker, struct sweeper, walker);
	mode_t mode = entry->stat.stx_mode;

	if (str_eq(entry->name, self->fatal))
		return err_set(err, "met %s", entry->name);
	if (atomic_exchange(&self->busy[entry->worker], true))
		return err_set(err, "two workers have one number");
	if (entry->is_marked != str_starts(entry->path, "marked/"))
		return err_set(err, "'%s' has the wrong mark", entry->path);
	strv_format(&self->seen[entry->worker], "%s %s", entry->path,
		    S_ISDIR(mode)   ? "d"
		    : S_ISLNK(mode) ? "l"
				    : "f");
	if (!S_ISDIR(mode))
		unlinkat(entry->dir_fd, entry->name, 0);
	self->busy[entry->worker] = false;
	return str_eq(entry->path, "marked") ? WALK_MARK : WALK_ON;
}

static int remove_left(struct walker *walker, const struct walk_entry *entry, struct error *err)
{
	(void)walker;
	if (!str_eq(path_basename(entry->path), entry->name) ||
	    unlinkat(entry->dir_fd, entry->name, AT_REMOVEDIR) < 0)
		return err_sys(err, "left '%s' wrongly", entry->path);
	return 0;
}

static int sweep_tree(struct sweeper *sweeper, struct error *err)
{
	auto_close int fd = open("tree", O_PATH | O_CLOEXEC);

	sweeper->walker.visit = sweep;
	sweeper->walker.leave = remove_left;
	sweeper->walker.threaded = true;
	return walk(fd, &sweeper->walker, err);
}

static void make_wide_tree(void)
{
	shell("mkdir -p out tree/marked/$(seq -s / 60); touch out/secret; cd tree/marked;"
	      "for a in $(seq 12); do mkdir -p $(seq -f $a/d%g/e 10); ln -s $PWD/../../out "
	      "$a/link; done;"
	      "for d in */d*; do : >$d/f; : >$d/e/f; done; touch $(seq -f file%g 200);"
	      "cp -al . ../plain");
}

static void assert_sweeps_what_find_lists(struct sweeper *sweeper)
{
	auto_error err = { 0 };
	auto_strv all = { 0 };

	make_wide_tree();
	auto_free char *expected =
		shell_output("find tree -mindepth 1 -printf '%P %y\\n' | LC_ALL=C sort");
	if (sweep_tree(sweeper, &err) < 0)
		fail_msg("%s", err.message);
	for (size_t i = 0; i < PARALLEL_MAX_WORKERS; i++)
		VEC_EACH(path, &sweeper->seen[i])
			strv_add(&all, *path);
	strv_sort(&all);
	auto_free char *seen = strv_join(&all, "\n");
	assert_string_equal(seen, str_trim(expected));
	shell("rmdir tree; test -f out/secret");
}

static void threads_visit_all_once_and_leave_a_folder_after_its_content(void **state)
{
	AUTO(sweeper) examining = { 0 };
	AUTO(sweeper) hasty = { .walker.types_only = true };

	(void)state;
	assert_sweeps_what_find_lists(&examining);
	assert_sweeps_what_find_lists(&hasty);
}

static void a_failure_ends_all_threads_and_leaves_nothing_open(void **state)
{
	AUTO(sweeper) sweeper = { .fatal = "60" };
	auto_error err = { 0 };
	auto_close int fds = open("/proc/self/fd", O_RDONLY | O_CLOEXEC);
	auto_strv before = { 0 };
	auto_strv after = { 0 };

	(void)state;
	make_wide_tree();
	assert_int_equal(fs_list(fds, &before, NULL), 0);
	assert_int_equal(sweep_tree(&sweeper, &err), -1);
	assert_error_says(&err, "met 60");
	lseek(fds, 0, SEEK_SET);
	assert_int_equal(fs_list(fds, &after, NULL), 0);
	assert_int_equal(after.len, before.len);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(visits_everything_and_follows_no_link),
		scratch_test(goes_deeper_than_paths_and_descriptors_allow),
		scratch_test(a_folder_swapped_for_a_link_is_not_entered),
		scratch_test(a_folder_that_vanishes_is_no_error),
		scratch_test(a_moved_folder_does_not_lead_the_way_back_outside),
		scratch_test(an_unreadable_folder_is_an_error_unless_skipped),
		scratch_test(a_bind_mount_is_reported_and_not_entered),
		scratch_test(threads_visit_all_once_and_leave_a_folder_after_its_content),
		scratch_test(a_failure_ends_all_threads_and_leaves_nothing_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
