/* A list of all that is to be copied of one ignored folder or file, and the copying itself. */
#pragma once

#include <sys/stat.h>

#include "worktree/warm/warm.h"

struct listed_file {
	char *path; /* from the top of the checkout */
	mode_t mode;
	struct timespec changed;
};

/* Sorted by path. The first is the folder itself. Start it zeroed. */
struct file_list {
	struct listed_file *items;
	size_t len, cap;
	int64_t bytes;
	uint64_t fingerprint; /* changes with any change to what is listed */
};

/* It leaves out what may hold a secret, denied paths, and what is no file, folder or link. */
int file_list_take(struct file_list *files, int checkout, const char *path, const struct warm *warm,
		   struct error *err);
/* Copy it to `name` in the open folder `to`, with modes and times, and by reflink if possible. */
int file_list_copy(const struct file_list *files, int checkout, int to, const char *name,
		   const struct warm *warm, struct error *err);
void file_list_free(struct file_list *files);
