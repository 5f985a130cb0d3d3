#include "worktree/checkout/fill.h"

#include <errno.h>
#include <string.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "worktree/checkout/file.h"

enum {
	BACKDATE_SECONDS = 2,
	ENTRIES_PER_RUN = 128,
	/* Each of these runs starts a git, and takes its share of memory. */
	MIN_EXTRACTS_PER_RUN = 32,
	MAX_EXTRACT_RUNS = 4,
	FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
};

struct fill {
	struct parallel job;
	struct file_maker maker;
	struct index_entry *entries;
	size_t count;
	bool *settled;
	int tree, source;
	size_t extract_bounds[MAX_EXTRACT_RUNS + 1];
	_Atomic int64_t blocks;
};

/* A stretch of the index, which one thread works through. */
struct run {
	struct fill *fill;
	size_t next, end;
	struct blobs *blobs; /* NULL while copying from the main checkout */
	char *chunk;
};

static int make_entry(struct run *run, int dir, int source, const char *name, struct error *err)
{
	struct fill *fill = run->fill;
	struct index_entry *entry = &fill->entries[run->next];
	struct file file = { &fill->maker, entry, dir, name, .chunk = run->chunk };

	if ((run->blobs ? file_extract(&file, run->blobs, err) : file_copy(&file, source, err)) < 0)
		return -1;
	if (file.made) {
		entry->stat = index_stat_of(&file.stat);
		fill->blocks += (int64_t)file.stat.stx_blocks;
	}
	fill->settled[run->next++] = file.made;
	return 0;
}

static int fill_folder(struct run *run, int dir, int source, size_t prefix, struct error *err);

/* Go into the folder whose name starts `prefix` bytes into the next entry's path. */
static int descend(struct run *run, int parent, int source_parent, size_t prefix, struct error *err)
{
	const char *path = run->fill->entries[run->next].path;
	size_t len = (size_t)(strchr(path + prefix, '/') - path);
	auto_free char *folder = str_ndup(path, len);
	const char *name = folder + prefix;

	/* Another run may have made it. If a link or a file has the name, opening it fails. */
	if (mkdirat(parent, name, 0777) < 0 && errno != EEXIST)
		return err_sys(err, "cannot make '%s'", folder);
	auto_close int dir = openat(parent, name, FOLDER_FLAGS);
	if (dir < 0)
		return err_sys(err, "cannot open '%s'", folder);
	auto_close int source = source_parent < 0 ? -1 : openat(source_parent, name, FOLDER_FLAGS);
	return fill_folder(run, dir, source, len + 1, err);
}

/* All of the run's entries that start with the same `prefix` bytes as the next one. */
static int fill_folder(struct run *run, int dir, int source, size_t prefix, struct error *err)
{
	const struct fill *fill = run->fill;
	const char *path = fill->entries[run->next].path;

	while (run->next < run->end && strncmp(fill->entries[run->next].path, path, prefix) == 0) {
		const char *rest = fill->entries[run->next].path + prefix;

		if (fill->settled[run->next])
			run->next++;
		else if ((strchr(rest, '/') ? descend(run, dir, source, prefix, err)
					    : make_entry(run, dir, source, rest, err)) < 0)
			return -1;
	}
	return 0;
}

static int fill_run(struct run *run, int source, struct error *err)
{
	auto_free char *chunk = mem_resize(NULL, FILE_CHUNK_BYTES, 1);

	run->chunk = chunk;
	return run->next < run->end ? fill_folder(run, run->fill->tree, source, 0, err) : 0;
}

static size_t count_runs(const struct fill *fill)
{
	return (fill->count + ENTRIES_PER_RUN - 1) / ENTRIES_PER_RUN;
}

/* From both ends in turn, since threads in one folder wait for each other. */
static struct run nth_run(struct fill *fill, size_t number)
{
	size_t place = number % 2 ? count_runs(fill) - 1 - number / 2 : number / 2;
	size_t first = place * ENTRIES_PER_RUN;
	size_t end = first + ENTRIES_PER_RUN;

	return (struct run){ fill, first, .end = end < fill->count ? end : fill->count };
}

static int copy_run(struct parallel *job, size_t number, size_t worker, struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);
	struct run run = nth_run(fill, number);

	(void)worker;
	return fill_run(&run, fill->source, err);
}

static int extract_run(struct parallel *job, size_t number, size_t worker, struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);
	AUTO(blobs) blobs = { 0 };
	struct run run = { fill, fill->extract_bounds[number], fill->extract_bounds[number + 1],
			   .blobs = &blobs };

	(void)worker;
	for (size_t i = run.next; i < run.end; i++)
		if (!fill->settled[i])
			blobs_want(&blobs, fill->maker.index, &fill->entries[i]);
	return blobs_open(&blobs, fill->maker.host, err) < 0 ? -1 : fill_run(&run, -1, err);
}

/* Share out evenly what is still to make. Returns the number of runs. */
static size_t plan_extracts(struct fill *fill)
{
	size_t left = 0;
	size_t seen = 0;
	size_t runs = 0;
	size_t most = parallel_workers() < MAX_EXTRACT_RUNS ? parallel_workers() : MAX_EXTRACT_RUNS;

	for (size_t i = 0; i < fill->count; i++)
		left += !fill->settled[i];
	size_t share = left / most < MIN_EXTRACTS_PER_RUN ? MIN_EXTRACTS_PER_RUN : left / most + 1;
	for (size_t i = 0; i < fill->count; i++)
		if (!fill->settled[i] && seen++ % share == 0)
			fill->extract_bounds[runs++] = i;
	fill->extract_bounds[runs] = fill->count;
	return runs;
}

static void measure(struct fill *fill, const char *path)
{
	struct stat st;

	if (fstatat(fill->tree, path, &st, AT_SYMLINK_NOFOLLOW) == 0)
		fill->blocks += st.st_blocks;
}

/* Each folder is measured with the first entry below it, now that none will grow. */
static int measure_run(struct parallel *job, size_t number, size_t worker, struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);

	(void)worker;
	(void)err;
	for (struct run run = nth_run(fill, number); run.next < run.end; run.next++) {
		const char *before = run.next ? fill->entries[run.next - 1].path : "";
		const char *path = fill->entries[run.next].path;
		size_t common = 0;

		while (path[common] && before[common] == path[common])
			common++;
		for (const char *slash = path + common; (slash = strchr(slash, '/')); slash++) {
			auto_free char *folder = str_ndup(path, (size_t)(slash - path));

			measure(fill, folder);
		}
	}
	return 0;
}

static int run_all(struct fill *fill, __typeof__(copy_run) *work, size_t runs, struct error *err)
{
	fill->job.run = work;
	return parallel_each(&fill->job, runs, err);
}

int fill_entries(const struct workspace *space, int tree, const struct git *host,
		 struct index *index, bool *settled, int64_t *bytes, struct error *err)
{
	auto_close int source = fs_open_dir(AT_FDCWD, space->checkout, NULL);
	struct fill fill = { .maker = { host, index, .stamp = { 0 } },
			     .entries = index->items,
			     .count = index->len,
			     .tree = tree,
			     .source = source };
	struct stat st;

	/* By the filesystem's clock, which need not be this machine's. */
	if (utimensat(tree, ".", NULL, 0) < 0 || fstat(tree, &st) < 0)
		return err_sys(err, "cannot examine '%s'", space->tree);
	fill.maker.stamp = st.st_mtim;
	fill.maker.stamp.tv_sec -= BACKDATE_SECONDS;
	fill.settled = settled;
	if (run_all(&fill, copy_run, count_runs(&fill), err) < 0 ||
	    run_all(&fill, extract_run, plan_extracts(&fill), err) < 0 ||
	    run_all(&fill, measure_run, count_runs(&fill), err) < 0)
		return -1;
	measure(&fill, ".");
	measure(&fill, ".git");
	*bytes = fill.blocks * S_BLKSIZE;
	return 0;
}
