#include "worktree/warm/source_times.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkout/written.h"
#include "worktree/git/hash.h"
#include "worktree/git/index_write.h"
#include "worktree/private/confined_git.h"

struct stamper {
	struct parallel job;
	int checkout, tree;
	struct strv paths;
	struct strv
		bereft; /* kinds of source, as from kind_of, of which only the checkout has one */
	struct index written;
	struct timespec later;
};

static void stamper_free(struct stamper *stamper)
{
	fd_close(&stamper->checkout);
	fd_close(&stamper->tree);
	strv_free(&stamper->paths);
	strv_free(&stamper->bereft);
	index_free(&stamper->written);
}

/* Its extension, and with `in_folder` its folder too. */
static char *kind_of(const char *path, bool in_folder)
{
	const char *name = path_basename(path);

	return str_format("%.*s*%s", in_folder ? (int)(name - path) : 1, in_folder ? path : "/",
			  str_or(strrchr(name, '.'), ""));
}

/* Output may hold a source that the tree lacks. It is linked again if a source beside that is new.
 */
static int find_bereft(const struct workspace *space, struct stamper *stamper, struct error *err)
{
	AUTO(git) host = git_in_checkout(space->common_dir, space->checkout);
	auto_strv kinds = { 0 };
	auto_buf theirs = { 0 };
	size_t offset = 0;

	if (git_run(&host, err,
		    .args = ARGV("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
		    .out = &theirs) < 0)
		return -1;
	VEC_EACH(path, &stamper->paths)
		strv_add_owned(&kinds, kind_of(*path, true));
	strv_sort(&kinds);
	for (const char *path; (path = buf_next_record(&theirs, &offset));) {
		auto_free char *kind =
			fs_exists(stamper->tree, path) || !fs_exists(stamper->checkout, path)
				? NULL
				: kind_of(path, true);

		if (kind)
			strv_add_owned(&stamper->bereft, kind_of(path, strv_search(&kinds, kind)));
	}
	strv_sort(&stamper->bereft);
	return 0;
}

static bool is_bereft(const struct stamper *stamper, const char *path)
{
	auto_free char *here = kind_of(path, true);
	auto_free char *anywhere = kind_of(path, false);

	return strv_search(&stamper->bereft, here) || strv_search(&stamper->bereft, anywhere);
}

static int stamp(struct parallel *job, size_t index, size_t worker UNUSED, struct error *err)
{
	struct stamper *stamper = CONTAINER_OF(job, struct stamper, job);
	const char *path = stamper->paths.items[index];
	const struct index_entry *entry = index_find(&stamper->written, path);
	auto_close int ours = fs_open_beneath(stamper->tree, path, O_RDONLY, NULL);
	auto_close int theirs = fs_open_beneath(stamper->checkout, path, O_RDONLY, NULL);
	struct timespec time = stamper->later;
	struct statx copy;
	struct stat source;

	if (ours < 0 || statx(ours, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &copy) < 0 ||
	    !S_ISREG(copy.stx_mode))
		return 0;
	if (theirs >= 0 && !is_bereft(stamper, path) && fs_same_bytes(ours, theirs) &&
	    fstat(theirs, &source) == 0)
		time = source.st_mtim;
	bool is_as_written = entry && index_entry_is_fresh(&stamper->written, entry, &copy);
	if (futimens(ours, (struct timespec[]){ time, time }) < 0 ||
	    statx(ours, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &copy) < 0)
		return err_sys(err, "cannot set the time of '%s'", path);
	if (is_as_written)
		stamper->written.items[entry - stamper->written.items].stat = index_stat_of(&copy);
	return 0;
}

int source_times_set(const struct workspace *space, struct timespec latest, struct error *err)
{
	AUTO(stamper) stamper = { .job.run = stamp, .checkout = -1, .tree = -1 };
	AUTO(confined_git) confined = { 0 };
	auto_buf listing = { 0 };
	auto_buf record = { 0 };

	stamper.checkout = fs_open_dir(AT_FDCWD, space->checkout, err);
	stamper.tree = stamper.checkout < 0 ? -1 : fs_open_dir(AT_FDCWD, space->tree, err);
	if (stamper.tree < 0 || hash_load(err) < 0 ||
	    confined_git_open(&confined, space, NULL, SANDBOX_READ, err) < 0 ||
	    git_run(&confined.git, err, .args = ARGV("ls-files", "-z", "--recurse-submodules"),
		    .out = &listing) < 0)
		return -1;
	strv_add_records(&stamper.paths, &listing);
	written_load(space, &stamper.written);
	clock_gettime(CLOCK_REALTIME, &stamper.later);
	if (stamper.later.tv_sec < latest.tv_sec ||
	    (stamper.later.tv_sec == latest.tv_sec && stamper.later.tv_nsec <= latest.tv_nsec))
		stamper.later = (struct timespec){ .tv_sec = latest.tv_sec + 1 };
	if (find_bereft(space, &stamper, err) < 0 ||
	    parallel_each(&stamper.job, stamper.paths.len, err) < 0)
		return -1;
	if (stamper.written.len) {
		record_format(&stamper.written, &record);
		if (written_save(space, &record, err) < 0)
			return -1;
	}
	/* Otherwise every `git status` would read all the files again. */
	return git_run(&confined.git, err, .args = ARGV("update-index", "-q", "--refresh"),
		       .status = &(int){ 0 });
}
