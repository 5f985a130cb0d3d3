/*
 * Searches a folder with base/walk.h, one level at a time: shallowest entries first, so that a
 * budget is spent near the top, and into other mounts too, as a grant goes. It follows no link.
 */
#pragma once

#include <dirent.h>

#include "base/strv.h"

struct scan_entry {
	const char *path;     /* absolute */
	const char *relative; /* from the root of the scan */
	const char *name;
	unsigned char type; /* DT_DIR and so on */
};

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct scanner {
	/* Returns whether to enter the entry, if it is a folder. */
	bool (*visit)(struct scanner *self, const struct scan_entry *entry);
	size_t budget;          /* how many more entries may be read */
	struct strv unreadable; /* gains the user's own folders that could not be listed */
	bool has_failed;        /* some folder could not be listed, for whatever cause */
};

/* `root` is absolute, with no link in it. Returns false if the budget did not last. */
bool scan(const char *root, struct scanner *scanner);
