/* What tells that a file or folder has not changed, without reading it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed, it is unknown, and equals no other. */
struct stamp {
	uint64_t device, inode;
	int64_t changed_sec, changed_nsec;
};

/* Follows no link at the end of `path`. Unknown if it is absent. */
struct stamp stamp_of(int dir_fd, const char *path);
/*
 * The same, to keep: also unknown if it changed so recently that another change could go unseen.
 * Take it before reading what it stands for.
 */
struct stamp stamp_settled(int dir_fd, const char *path);
bool stamp_eq(const struct stamp *a, const struct stamp *b);
