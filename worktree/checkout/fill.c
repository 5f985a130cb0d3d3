#include "worktree/checkout/fill.h"

#include <errno.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/parallel.h"
#include "base/str.h"
#include "worktree/checkout/blobs.h"
#include "worktree/git/hash.h"

enum { FILE_CHUNK_BYTES = 256 * 1024 };

/* What all the files of one tree share. */
struct file_maker {
	const struct git *host;
	const struct index *index;
	struct timespec stamp; /* their time of modification, which must lie in the past */
	atomic_bool cannot_share_blocks;
};

struct file {
	struct file_maker *maker;
	const struct index_entry *entry;
	int dir;
	const char *name;
	char *chunk; /* FILE_CHUNK_BYTES of scratch space */
	bool made;
	struct statx stat; /* once it is made */
};

/* Makes one entry of a new tree: always as something new, and through no symbolic link. */

enum {
	/* Hashing more than this takes longer than asking git whether the size is right. */
	LARGE_BYTES = 16 * 1024 * 1024
};

static int fail(const struct file *file, struct error *err)
{
	return err_sys(err, "cannot write '%s'", file->entry->path);
}

static int create(const struct file *file)
{
	return openat(file->dir, file->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		      file->entry->mode & S_IXUSR ? 0777 : 0666);
}

static int finish_file(struct file *file, int *fd, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, file->maker->stamp };

	if (futimens(*fd, times) < 0 ||
	    statx(*fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &file->stat) < 0 ||
	    close(fd_steal(fd)) < 0)
		return fail(file, err);
	file->made = true;
	return 0;
}

static int finish_by_name(struct file *file, struct error *err)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, file->maker->stamp };

	if (utimensat(file->dir, file->name, times, AT_SYMLINK_NOFOLLOW) < 0 ||
	    statx(file->dir, file->name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &file->stat) < 0)
		return fail(file, err);
	file->made = true;
	return 0;
}

static void start_hash(const struct file *file, struct hash *hash, uint64_t size)
{
	hash_start_object(hash, file->maker->index->hash_bytes, "blob", size);
}

/* Its target is the first `len` bytes of the chunk. Nothing is made unless they are the blob's. */
static int make_link(struct file *file, size_t len, struct error *err)
{
	if (!hash_text_is_blob(file->chunk, len, file->entry->hash, file->maker->index->hash_bytes))
		return 0;
	file->chunk[len] = '\0';
	if (symlinkat(file->chunk, file->dir, file->name) < 0)
		return fail(file, err);
	return finish_by_name(file, err);
}

/* Read and hash the chunk at `offset` of a file of `size` bytes. Returns its length, or -1. */
static ssize_t read_chunk(const struct file *file, int fd, off_t offset, off_t size,
			  struct hash *hash)
{
	size_t len = size - offset < FILE_CHUNK_BYTES ? (size_t)(size - offset) : FILE_CHUNK_BYTES;

	if (pread(fd, file->chunk, len, offset) != (ssize_t)len)
		return -1;
	hash_add(hash, file->chunk, len);
	return (ssize_t)len;
}

static bool holds_blob(const struct file *file, int fd, off_t size)
{
	struct hash hash;

	start_hash(file, &hash, (uint64_t)size);
	for (off_t offset = 0; offset < size; offset += FILE_CHUNK_BYTES)
		if (read_chunk(file, fd, offset, size, &hash) < 0)
			return false;
	return hash_is(&hash, file->entry->hash);
}

/*
 * The source is likely to be in the page cache, and the clone never is. But the source speaks for
 * the clone only if it has not changed since, which a recent change time could conceal.
 */
static bool clone_holds_blob(const struct file *file, int clone, int source,
			     const struct stat *before)
{
	struct stat after;

	if (before->st_ctim.tv_sec >= file->maker->stamp.tv_sec)
		return fstat(clone, &after) == 0 && holds_blob(file, clone, after.st_size);
	return holds_blob(file, source, before->st_size) && fstat(source, &after) == 0 &&
	       memcmp(&before->st_ctim, &after.st_ctim, sizeof(after.st_ctim)) == 0;
}

/* What is written is what was hashed. Most files are one chunk, and are not made in vain. */
static int copy_bytes(const struct file *file, int source, off_t size, int *fd, bool *proven)
{
	struct hash hash;
	off_t offset = 0;

	start_hash(file, &hash, (uint64_t)size);
	do {
		ssize_t len = read_chunk(file, source, offset, size, &hash);

		offset += len;
		if (len < 0 || (offset == size && !hash_is(&hash, file->entry->hash)))
			return 0;
		if (*fd < 0)
			*fd = create(file);
		if (*fd < 0 || fs_write_fd(*fd, file->chunk, (size_t)len) < 0)
			return -1;
	} while (offset < size);
	*proven = true;
	return 0;
}

static int copy_regular(struct file *file, int source, const struct stat *before, struct error *err)
{
	struct file_maker *maker = file->maker;
	bool cloned = false;
	bool proven = false;
	auto_close int fd = -1;

	if (before->st_size && !maker->cannot_share_blocks) {
		fd = create(file);
		if (fd < 0)
			return fail(file, err);
		cloned = ioctl(fd, FICLONE, source) == 0;
		if (!cloned && (errno == EOPNOTSUPP || errno == EXDEV || errno == ENOTTY))
			maker->cannot_share_blocks = true;
		/* A clone that failed may have got part of the way. */
		else if (!cloned && ftruncate(fd, 0) < 0)
			return fail(file, err);
	}
	if (cloned)
		proven = clone_holds_blob(file, fd, source, before);
	else if (copy_bytes(file, source, before->st_size, &fd, &proven) < 0)
		return fail(file, err);
	if (proven)
		return finish_file(file, &fd, err);
	return fd >= 0 && unlinkat(file->dir, file->name, 0) < 0 ? fail(file, err) : 0;
}

/*
 * Make it from its namesake in `source_dir`, sharing blocks where the filesystem can, if the bytes
 * hash to the entry's blob. If they do not, or there are none, it succeeds with nothing made. The
 * source may be changing meanwhile, and `source_dir` may be -1. A submodule needs no source.
 */
static int file_copy(struct file *file, int source_dir, struct error *err)
{
	struct stat before;

	if (S_ISLNK(file->entry->mode)) {
		ssize_t len = readlinkat(source_dir, file->name, file->chunk, PATH_MAX);

		return len < 0 ? 0 : make_link(file, (size_t)len, err);
	}
	if (!S_ISREG(file->entry->mode))
		return mkdirat(file->dir, file->name, 0777) < 0 ? fail(file, err)
								: finish_by_name(file, err);
	auto_close int source = openat(source_dir, file->name,
				       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (source < 0 || fstat(source, &before) < 0 || !S_ISREG(before.st_mode) ||
	    (before.st_size > LARGE_BYTES &&
	     !blobs_size_is(file->maker->host, file->maker->index, file->entry, before.st_size)))
		return 0;
	return copy_regular(file, source, &before, err);
}

static int extract_regular(struct file *file, struct blobs *blobs, struct error *err)
{
	auto_close int fd = create(file);
	struct hash hash;

	if (fd < 0)
		return fail(file, err);
	start_hash(file, &hash, blobs->left);
	while (blobs->left) {
		ssize_t len = blobs_read(blobs, file->chunk, FILE_CHUNK_BYTES, err);

		if (len < 0)
			return -1;
		hash_add(&hash, file->chunk, (size_t)len);
		if (fs_write_fd(fd, file->chunk, (size_t)len) < 0)
			return fail(file, err);
	}
	return hash_is(&hash, file->entry->hash) ? finish_file(file, &fd, err) : 0;
}

static int extract_link(struct file *file, struct blobs *blobs, struct error *err)
{
	ssize_t len = blobs_read(blobs, file->chunk, PATH_MAX, err);

	return len < 0 ? -1 : make_link(file, (size_t)len, err);
}

/* Make it from the next of `blobs`. */
static int file_extract(struct file *file, struct blobs *blobs, struct error *err)
{
	if (blobs_next(blobs, err) < 0 ||
	    (S_ISLNK(file->entry->mode) ? extract_link : extract_regular)(file, blobs, err) < 0)
		return -1;
	return file->made ? 0 : err_set(err, "the blob of '%s' is damaged", file->entry->path);
}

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

static int copy_run(struct parallel *job, size_t number, UNUSED size_t worker, struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);
	struct run run = nth_run(fill, number);

	return fill_run(&run, fill->source, err);
}

static int extract_run(struct parallel *job, size_t number, UNUSED size_t worker, struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);
	AUTO(blobs) blobs = { 0 };
	struct run run = { fill, fill->extract_bounds[number], fill->extract_bounds[number + 1],
			   .blobs = &blobs };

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
static int measure_run(struct parallel *job, size_t number, UNUSED size_t worker,
		       UNUSED struct error *err)
{
	struct fill *fill = CONTAINER_OF(job, struct fill, job);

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
