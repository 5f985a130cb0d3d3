#include "base/fs.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/path.h"
#include "base/str.h"

enum {
	CHUNK = 64 * 1024,
	LIST_LIMIT = 1024 * 1024 * 1024,
};

int fs_open_beneath(int dir_fd, const char *path, int flags, struct error *err)
{
	struct open_how how = {
		.flags = (unsigned)(flags | O_CLOEXEC |
				    (flags & O_PATH ? 0 : O_NONBLOCK | O_NOCTTY)),
		.mode = flags & O_CREAT ? 0666 : 0,
		.resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
	};
	int fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));

	return fd < 0 ? err_sys(err, "cannot open '%s'", path) : fd;
}

int fs_open_dir(int dir_fd, const char *path, struct error *err)
{
	int fd = openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? err_sys(err, "cannot open the folder '%s'", path) : fd;
}

int fs_read_fd(int fd, size_t limit, struct buf *out, struct error *err)
{
	char chunk[CHUNK];
	size_t total = 0;
	struct stat st;

	buf_str(out);
	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));

		if (got <= 0)
			return got ? err_sys(err, "read failed") : 0;
		total += (size_t)got;
		if (total > limit)
			return err_set(err, "it is larger than the limit of %zu bytes", limit);
		if (total == sizeof(chunk) && fstat(fd, &st) == 0 && (size_t)st.st_size <= limit)
			buf_reserve(out, (size_t)st.st_size);
		buf_add(out, chunk, (size_t)got);
	}
}

int fs_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
	auto_close int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return err_sys(err, "cannot read '%s'", path);
	return fs_read_fd(fd, limit, out, err) < 0 ? err_wrap(err, "cannot read '%s'", path) : 0;
}

int fs_read_beneath(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
	auto_close int fd = fs_open_beneath(dir_fd, path, O_RDONLY, err);
	struct stat st;

	if (fd < 0)
		return -1;
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return err_set(err, "'%s' is not a regular file", path);
	return fs_read_fd(fd, limit, out, err) < 0 ? err_wrap(err, "cannot read '%s'", path) : 0;
}

char *fs_read_link(int dir_fd, const char *path)
{
	auto_free char *target = mem_alloc(PATH_MAX + 1);

	return readlinkat(dir_fd, path, target, PATH_MAX) < 0 ? NULL : str_dup(target);
}

int fs_write_fd(int fd, const void *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, len - done));

		if (put < 0)
			return -1;
		done += (size_t)put;
	}
	return 0;
}

static int open_new(int dir_fd, const char *path, mode_t mode)
{
	return openat(dir_fd, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

/* Report the failure that errno holds, and take the partial file away. */
static int abandon(int dir_fd, const char *path, struct error *err)
{
	error_set_errno(err, "cannot write '%s'", path);
	unlinkat(dir_fd, path, 0);
	return -1;
}

int fs_create(int dir_fd, const char *path, const void *bytes, size_t len, mode_t mode,
	      struct error *err)
{
	auto_close int fd = open_new(dir_fd, path, mode);

	if (fd < 0)
		return err_sys(err, "cannot create '%s'", path);
	if (fs_write_fd(fd, bytes, len) < 0 || close(fd_steal(&fd)) < 0)
		return abandon(dir_fd, path, err);
	return 0;
}

int fs_replace(int dir_fd, const char *path, const void *bytes, size_t len, mode_t mode,
	       struct error *err)
{
	auto_free char *sibling = str_format("%s.new-%d", path, gettid());

	unlinkat(dir_fd, sibling, 0);
	auto_close int fd = open_new(dir_fd, sibling, mode);
	if (fd < 0)
		return err_sys(err, "cannot write '%s'", path);
	if (fs_write_fd(fd, bytes, len) < 0 || fsync(fd) < 0 || close(fd_steal(&fd)) < 0 ||
	    renameat(dir_fd, sibling, dir_fd, path) < 0)
		return abandon(dir_fd, sibling, err);
	return 0;
}

int fs_save_list(int dir_fd, const char *path, const struct strv *list, struct error *err)
{
	auto_buf records = { 0 };

	strv_to_records(list, &records);
	return fs_replace(dir_fd, path, records.data, records.len, 0600, err);
}

int fs_load_list(int dir_fd, const char *path, struct strv *list, struct error *err)
{
	auto_buf records = { 0 };

	if (fs_exists(dir_fd, path) && fs_read(dir_fd, path, LIST_LIMIT, &records, err) < 0)
		return -1;
	strv_add_records(list, &records);
	return 0;
}

static int copy_range(int from, int to, off_t start, off_t end)
{
	char chunk[CHUNK];

	for (off_t out = start; start < end;)
		if (copy_file_range(from, &start, to, &out, (size_t)(end - start), 0) <= 0)
			break;
	/* That is refused across filesystems. A real fault shows again here. */
	while (start < end) {
		ssize_t got = pread(from, chunk,
				    end - start < CHUNK ? (size_t)(end - start) : CHUNK, start);

		if (got <= 0)
			return (int)got;
		if (lseek(to, start, SEEK_SET) < 0 || fs_write_fd(to, chunk, (size_t)got) < 0)
			return -1;
		start += got;
	}
	return 0;
}

int fs_copy_fd(int from, int to)
{
	off_t size = lseek(from, 0, SEEK_END);
	off_t end = 0;

	while (end < size) {
		off_t start = lseek(from, end, SEEK_DATA);

		if (start < 0)
			return errno == ENXIO ? ftruncate(to, size) : -1;
		end = lseek(from, start, SEEK_HOLE);
		if (end < 0 || copy_range(from, to, start, end) < 0)
			return -1;
	}
	return size < 0 ? -1 : 0;
}

int fs_copy(int from_dir, const char *from, int to_dir, const char *to, struct error *err)
{
	auto_close int in = openat(from_dir, from, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat st;

	if (in < 0 || fstat(in, &st) < 0)
		return err_sys(err, "cannot read '%s'", from);
	if (!S_ISREG(st.st_mode))
		return err_set(err, "'%s' is not a regular file", from);
	auto_close int out = open_new(to_dir, to, st.st_mode & ACCESSPERMS);
	if (out < 0)
		return err_sys(err, "cannot create '%s'", to);
	const struct timespec times[] = { st.st_atim, st.st_mtim };
	if (fs_copy_fd(in, out) < 0 || futimens(out, times) < 0 || close(fd_steal(&out)) < 0)
		return abandon(to_dir, to, err);
	return 0;
}

bool fs_same_bytes(int a, int b)
{
	char ours[CHUNK / 2];
	char theirs[CHUNK / 2];

	for (;;) {
		ssize_t got = read(a, ours, sizeof(ours));

		if (got < 0 || read(b, theirs, sizeof(theirs)) != got ||
		    memcmp(ours, theirs, (size_t)got) != 0)
			return false;
		if (!got)
			return true;
	}
}

int fs_mkdirs(int dir_fd, const char *path, mode_t mode, struct error *err)
{
	if (mkdirat(dir_fd, path, mode) == 0)
		return 0;
	if (errno == ENOENT && strchr(path, '/')) {
		auto_free char *parent = path_dirname(path);

		if (fs_mkdirs(dir_fd, parent, mode, err) < 0)
			return -1;
		if (mkdirat(dir_fd, path, mode) == 0)
			return 0;
	}
	int cause = errno;
	if (fs_is_dir(dir_fd, path))
		return 0;
	errno = cause;
	return err_sys(err, "cannot create the folder '%s'", path);
}

int fs_mkdirs_beneath(int dir_fd, const char *path, mode_t mode, struct error *err)
{
	auto_close int folder = fs_open_beneath(dir_fd, ".", O_PATH | O_DIRECTORY, err);
	auto_strv names = { 0 };

	strv_split(&names, path, '/');
	for (size_t i = 0; folder >= 0 && i < names.len; i++) {
		auto_close int parent = fd_steal(&folder);

		if (mkdirat(parent, names.items[i], mode) < 0 && errno != EEXIST)
			return err_sys(err, "cannot create the folder '%s'", path);
		folder = fs_open_beneath(parent, names.items[i], O_PATH | O_DIRECTORY, NULL);
		if (folder < 0)
			return err_sys(err, "cannot open the folder '%s'", path);
	}
	return folder < 0 ? -1 : fs_open_dir(folder, ".", err);
}

int fs_rename(int from_dir, const char *from, int to_dir, const char *to, struct error *err)
{
	if (renameat2(from_dir, from, to_dir, to, RENAME_NOREPLACE) == 0)
		return 0;
	/* NFS and some FUSE filesystems lack the flag. */
	if (errno == EINVAL && !fs_exists(to_dir, to) && renameat(from_dir, from, to_dir, to) == 0)
		return 0;
	return err_sys(err, "cannot move '%s' to '%s'", from, to);
}

int fs_sync_dir(int dir_fd, const char *path, struct error *err)
{
	auto_close int fd = fs_open_dir(dir_fd, path, err);

	if (fd < 0)
		return -1;
	return fsync(fd) < 0 ? err_sys(err, "cannot sync '%s'", path) : 0;
}

int fs_list(int dir_fd, struct strv *names, struct error *err)
{
	char chunk[CHUNK / 2] __attribute__((aligned(8)));
	ssize_t got = lseek(dir_fd, 0, SEEK_SET);

	while (got >= 0 && (got = getdents64(dir_fd, chunk, sizeof(chunk))) > 0) {
		for (ssize_t at = 0; at < got;) {
			const struct dirent64 *entry = (const void *)(chunk + at);

			if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
				strv_add(names, entry->d_name);
			at += entry->d_reclen;
		}
	}
	return got < 0 ? err_sys(err, "cannot list the folder") : 0;
}

bool fs_exists(int dir_fd, const char *path)
{
	struct stat st;

	return fstatat(dir_fd, path, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

bool fs_is_dir(int dir_fd, const char *path)
{
	struct stat st;

	return fstatat(dir_fd, path, &st, 0) == 0 && S_ISDIR(st.st_mode);
}

bool fs_has(const char *path, const char *name)
{
	auto_free char *whole = path_join(path, name);

	return fs_exists(AT_FDCWD, whole);
}

bool fs_has_dir(const char *path, const char *name)
{
	auto_free char *whole = path_join(path, name);

	return fs_is_dir(AT_FDCWD, whole);
}
