/*
 * Walks a folder that an agent could write: follows no link, crosses no mount, and copes with any
 * depth using a bounded number of descriptors.
 */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

struct walk_entry {
	int dir_fd;       /* the open folder that holds it */
	const char *name; /* in that folder */
	const char *path; /* from the root of the walk */
	struct statx stat;
	bool is_mount; /* another mount's root, which is never entered */
};

enum walk_step {
	WALK_FAIL = -1, /* with the error set */
	WALK_ON,
	WALK_SKIP, /* do not enter this folder */
};

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct walker {
	/*
	 * For every entry below the root; for a folder, before its content. If a folder is replaced
	 * before it can be entered, what took its place is visited too.
	 */
	enum walk_step (*visit)(struct walker *self, const struct walk_entry *entry,
				struct error *err);
	/* Optional: for every folder that was entered, after its content. */
	int (*leave)(struct walker *self, const struct walk_entry *entry, struct error *err);
	bool skip_unreadable;
};

/*
 * What cannot be read is an error, unless the walker skips it; an entry that vanishes meanwhile is
 * not. Entries come in no particular order, and the walker may delete the one that it is given.
 */
int walk(int root_fd, struct walker *walker, struct error *err);
/* The same for one entry of an open folder: `name` itself, and all below it. */
int walk_named(int dir_fd, const char *name, struct walker *walker, struct error *err);
