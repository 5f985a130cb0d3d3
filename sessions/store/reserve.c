#include "sessions/store/reserve.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/path.h"

enum {
	/* A removal writes a list of the tracked files and a copy of their index. */
	RESERVE_BYTES = 16 * 1024 * 1024,
	BLOCK_BYTES = 4096,
};

void reserve_open(struct reserve *reserve, const char *store_root)
{
	auto_free char *path = path_join(store_root, "reserve");

	reserve->fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	reserve->open = reserve->fd >= 0;
}

static bool has_less_than(const struct reserve *reserve, size_t bytes)
{
	struct statvfs disk;

	/* One that reports no size at all has no limit. */
	return reserve->open && fstatvfs(reserve->fd, &disk) == 0 && disk.f_blocks &&
	       disk.f_bavail * disk.f_frsize < bytes;
}

void reserve_borrow(struct reserve *reserve)
{
	if (!has_less_than(reserve, RESERVE_BYTES))
		return;
	flock(reserve->fd, LOCK_SH);
	reserve->borrowed = true;
	/* Some filesystems only count the space as free once that is on the disk. */
	if (ftruncate(reserve->fd, 0) == 0)
		fsync(reserve->fd);
}

void reserve_fill(struct reserve *reserve)
{
	struct stat st;

	if (!reserve->open)
		return;
	if (flock(reserve->fd, LOCK_EX | LOCK_NB) == 0 && fstat(reserve->fd, &st) == 0)
		for (off_t step = RESERVE_BYTES; step >= BLOCK_BYTES; step /= 2)
			if (st.st_size + step <= RESERVE_BYTES &&
			    fallocate(reserve->fd, 0, st.st_size, step) == 0)
				st.st_size += step;
	flock(reserve->fd, LOCK_UN);
	reserve->borrowed = false;
}

void reserve_free(struct reserve *reserve)
{
	if (reserve->borrowed)
		reserve_fill(reserve);
	if (reserve->open)
		fd_close(&reserve->fd);
	reserve->open = false;
}
