/* Changes files in a tree, and never one that has not been saved. */
#pragma once

#include "worktree/checkpoint/vault.h"

struct file_edit {
	const struct entry *from; /* what is saved of the path, with its status; NULL if nothing */
	const struct entry *to;   /* NULL to delete it */
};

/* Sorted by path. The entries are borrowed. */
struct file_edits {
	struct file_edit *items;
	size_t len, cap;
};

/* Add an edit for each path at which the two sorted lists differ, but for submodules. */
void file_edits_between(const struct entries *from, const struct entries *to,
			struct file_edits *edits);
const char *file_edit_path(const struct file_edit *edit);
void file_edits_free(struct file_edits *edits);

/* Add each path that cannot be edited: its file has changed, or something unsaved is in the way. */
void file_edits_check(int top, const struct file_edits *edits, struct strv *blocked);

/* Where new content comes from. Set `vault` and `space`, or else `tree`. */
struct edit_source {
	const struct vault *vault;     /* its blobs, byte for byte */
	const struct workspace *space; /* whose pool has the objects of Git LFS */
	int tree;                      /* or the files at the same paths in this open folder */
};

/* What file_edits_check would name is passed over, and added to `blocked`. */
int file_edits_apply(int top, const struct file_edits *edits, const struct edit_source *source,
		     struct strv *blocked, struct error *err);
