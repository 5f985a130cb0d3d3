#include "base/stamp.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"

struct stamp stamp_of(int dir_fd, const char *path)
{
	struct stat st;

	if (fstatat(dir_fd, path, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return (struct stamp){ 0 };
	return (struct stamp){ st.st_dev, st.st_ino, st.st_ctim.tv_sec, st.st_ctim.tv_nsec };
}

struct stamp stamp_settled(int dir_fd, const char *path)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now);
	struct stamp stamp = stamp_of(dir_fd, path);
	struct timespec changed = { stamp.changed_sec, stamp.changed_nsec };
	return clock_has_settled(changed, now) ? stamp : (struct stamp){ 0 };
}

bool stamp_eq(const struct stamp *a, const struct stamp *b)
{
	return a->inode && memcmp(a, b, sizeof(*a)) == 0;
}
