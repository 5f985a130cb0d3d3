#include "worktree/checkout/file.h"

#include <errno.h>
#include <limits.h>
#include <linux/fs.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fs.h"
#include "worktree/git/hash.h"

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

int file_copy(struct file *file, int source_dir, struct error *err)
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

int file_extract(struct file *file, struct blobs *blobs, struct error *err)
{
	if (blobs_next(blobs, err) < 0 ||
	    (S_ISLNK(file->entry->mode) ? extract_link : extract_regular)(file, blobs, err) < 0)
		return -1;
	return file->made ? 0 : err_set(err, "the blob of '%s' is damaged", file->entry->path);
}
