/* One look at everything in a session's tree: what git says, and what git does not mention. */
#pragma once

#include "worktree/inspect/status.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/submodule.h"

/* One of the session's own submodules, found where an index has a gitlink. */
struct tree_scan_part {
	const struct submodule *submodule;
	char *path;
};

struct tree_scan {
	struct submodules submodules;
	struct {
		struct tree_scan_part *items;
		size_t len, cap;
	} parts;
	struct tree_status status; /* of the parts too, as if all were one repository */
	struct strv caches;        /* sorted */
	struct strv scratch;       /* those of them that are CACHE_SCRATCH, sorted */
	struct index index;        /* the session's own; empty unless it could be read directly */
	struct strv touched;       /* of its entries, as in stat_compare.h */
	struct strv repositories;  /* the top folders of any others in the tree, sorted */
	char *stray;               /* a file in a submodule's folder that has no repository */
	int64_t lasting_bytes;     /* in files that neither git nor a tool could make again */
	int64_t lasting_shared;    /* the part of that which has a hard link elsewhere */
	int64_t bytes; /* of the whole tree; 0 if unknown, as when a file has several links */
	struct oid head, head_tree; /* from tree_scan_take_quickly, if the index matches them */
};

/* Fails if any part of the tree cannot be read, or is another mount. */
int tree_scan_take(const struct confined_git *confined, struct tree_scan *scan, struct error *err);
/*
 * The same, but git is not asked about files that the index proves to be as in `head`, the private
 * HEAD. That is enough for a verdict. A deletion needs git's word on every file.
 */
int tree_scan_take_quickly(const struct confined_git *confined, const struct oid *head,
			   struct tree_scan *scan, struct error *err);
/* NULL if the submodule is not among the parts. */
const struct tree_scan_part *tree_scan_part_of(const struct tree_scan *scan,
					       const struct submodule *submodule);
void tree_scan_free(struct tree_scan *scan);
