#include "sessions/limits/disk_watch.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "base/clock.h"
#include "sessions/store/measure.h"

enum {
	LOOK_MS = 500,
	/* Someone else's deleting can hide its growth, so it is measured now and then in any case.
	 */
	LEAST_PAUSE_MS = 3000,
	PAUSE_FOR_EACH_MS = 100, /* that measuring took */
	ELBOW_ROOM = 1024 * 1024,
};

static int64_t free_bytes_at(const char *path)
{
	struct statvfs space;

	return statvfs(path, &space) == 0 ? (int64_t)(space.f_bfree * space.f_frsize) : 0;
}

static void measure(struct disk_watch *watch, const struct session *session)
{
	int64_t began = clock_ms();
	struct usage usage;

	session_usage(session, NULL, &usage);
	watch->measured = usage.total;
	watch->taken = 0;
	watch->measure_at =
		clock_ms() + MAX(LEAST_PAUSE_MS, (clock_ms() - began) * PAUSE_FOR_EACH_MS);
}

void disk_watch_start(struct disk_watch *watch, const struct session *session, int64_t limit)
{
	*watch = (struct disk_watch){ .free_bytes = limit ? free_bytes_at(session->space.dir) : 0 };
	if (!limit)
		return;
	measure(watch, session);
	watch->ceiling = watch->measured > limit ? watch->measured + ELBOW_ROOM : limit;
}

int64_t disk_watch_deadline(const struct disk_watch *watch)
{
	return watch->ceiling ? watch->look_at : NEVER;
}

bool disk_watch_is_over(struct disk_watch *watch, const struct session *session)
{
	if (!watch->ceiling || clock_ms() < watch->look_at)
		return false;
	int64_t free_bytes = free_bytes_at(session->space.dir);
	watch->taken += MAX(watch->free_bytes - free_bytes, 0);
	watch->free_bytes = free_bytes;
	if (watch->measured + watch->taken > watch->ceiling || clock_ms() >= watch->measure_at)
		measure(watch, session);
	watch->look_at = clock_ms() + LOOK_MS;
	return watch->measured > watch->ceiling;
}
