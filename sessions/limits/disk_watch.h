/* The watchdog over a live session's files. It measures only when the filesystem's free space gives
 * cause. */
#pragma once

#include "sessions/store/session.h"

/* Zeroed, it watches nothing. */
struct disk_watch {
	int64_t ceiling;  /* the limit, or a little more than a session had that began above it */
	int64_t measured; /* the session's bytes */
	int64_t taken;    /* from the filesystem since then, by anyone */
	int64_t free_bytes;
	int64_t look_at, measure_at; /* on clock_ms */
};

void disk_watch_start(struct disk_watch *watch, const struct session *session, int64_t limit);
/* On clock_ms, or NEVER. */
int64_t disk_watch_deadline(const struct disk_watch *watch);
/* Whether it has grown past the ceiling. It does not look before the deadline. */
bool disk_watch_is_over(struct disk_watch *watch, const struct session *session);
