#include "base/clock.h"

#include <errno.h>

int64_t clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void clock_sleep_ms(int64_t duration)
{
	struct timespec left = { .tv_sec = duration / 1000, .tv_nsec = duration % 1000 * 1000000 };

	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
}

enum {
	NANOSECONDS = 1000 * 1000 * 1000,
	COARSEST_TICK_SECONDS = 2,
};

/* A file system's tick is not told, but it divides every time that it gives. */
bool clock_has_settled(struct timespec changed, struct timespec now)
{
	int64_t tick = changed.tv_nsec ? 1 : (int64_t)COARSEST_TICK_SECONDS * NANOSECONDS;

	while (changed.tv_nsec && changed.tv_nsec % (tick * 10) == 0)
		tick *= 10;
	int64_t ready = changed.tv_nsec + tick;
	int64_t seconds = now.tv_sec - ready / NANOSECONDS;
	return changed.tv_sec < seconds ||
	       (changed.tv_sec == seconds && ready % NANOSECONDS <= now.tv_nsec);
}
