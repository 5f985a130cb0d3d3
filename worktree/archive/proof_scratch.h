/* Chooses what stays of a session's caches: repositories, and scratch up to the allowance. */
#pragma once

#include "worktree/archive/proof.h"
#include "worktree/files/caches.h"

/* A file, a folder, or a saved repository as a whole. */
struct scratch_item {
	enum area area;
	char *path;
	size_t parent; /* its place in the list, plus one; 0 for a cache's top folder */
	size_t depth;
	int64_t bytes;
	bool has_children, kept;
};

/* Start it zeroed, and fill in `repositories`. */
struct scratch {
	struct strv repositories[AREA_COUNT]; /* their top folders; sorted */
	bool tree_is_saved;                   /* so are all the repositories in the tree */
	struct scratch_item *items;
	size_t len, cap;
	struct strv kept[AREA_COUNT]; /* with all that is below them; sorted by scratch_choose */
	struct strv foreign;          /* as in a plan */
};

/* Look through the cache at `path` in the open folder of `area`. With ".", that whole folder. */
int scratch_add(struct scratch *scratch, enum area area, int top, const char *path,
		enum cache_kind kind, struct error *err);
/* Keep the shallowest first, and of those the smallest. A negative allowance keeps all. */
void scratch_choose(struct scratch *scratch, int64_t allowance);
void scratch_free(struct scratch *scratch);
