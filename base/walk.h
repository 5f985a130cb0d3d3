/*
 * Walks a folder that an agent could write: follows no link, crosses no mount, and copes with any
 * depth using a bounded number of descriptors. It can do so on all cores.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct walk_entry {
	int dir_fd;       /* the open folder that holds it */
	const char *name; /* in that folder */
	const char *path; /* from the root of the walk */
	struct statx stat;
	bool is_mount;  /* another mount's root, which is never entered */
	bool is_marked; /* it lies below a folder whose visit gave WALK_MARK */
	size_t worker;  /* below parallel_workers(); no two calls that overlap have the same */
};

enum walk_step {
	WALK_FAIL = -1, /* with the error set */
	WALK_ON,
	WALK_SKIP, /* do not enter this folder */
	WALK_MARK, /* enter this folder, and mark all below it */
};

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct walker {
	/*
	 * For every entry below the root; for a folder, before its content. If a folder is replaced
	 * before it can be opened, what took its place is visited too.
	 */
	enum walk_step (*visit)(struct walker *self, const struct walk_entry *entry,
				struct error *err);
	/* Optional: for every folder that was entered, after all calls for its content returned. */
	int (*leave)(struct walker *self, const struct walk_entry *entry, struct error *err);
	bool skip_unreadable;
	/*
	 * Calls may overlap, on threads that start once the tree has proved large and end with the
	 * walk. A folder may be open already when it is visited. The error is that of the first
	 * failure, and calls that other workers are about to make still happen.
	 */
	bool threaded;
	/* Its calls mostly sleep, as deleting a file may, so more threads than cores are of use. */
	bool waits_for_disk;
	/*
	 * Spare the statx of what is no folder: its `stat` may hold only the type, and a file that
	 * is a mount point may not show as one.
	 */
	bool types_only;
};

/*
 * What cannot be read is an error, unless the walker skips it; an entry that vanishes meanwhile is
 * not. Entries come in no particular order, and the walker may delete the one that it is given.
 */
int walk(int root_fd, struct walker *walker, struct error *err);
/* The same for one entry of an open folder: `name` itself, and all below it. */
int walk_named(int dir_fd, const char *name, struct walker *walker, struct error *err);

/* Fill in what `types_only` left out of an entry, or return -1 with errno set. */
int walk_examine(struct walk_entry *entry);
