/* What differs between two states of a tree. It is worked out in the vault, so nothing can hide it.
 */
#pragma once

#include "worktree/checkpoint/capture.h"

enum change_kind {
	CHANGE_ADDED,
	CHANGE_MODIFIED,
	CHANGE_DELETED,
};

struct change {
	char *path;
	enum change_kind kind;
	int64_t added, removed; /* lines; negative for a binary file, or one that was not read */
};

/* The caller may set the first two, and zeroes the rest. */
struct changes {
	const struct strv *paths; /* only these, as git's pathspecs from the top; NULL for all */
	bool wants_patch;

	struct change *items;
	size_t len, cap;
	struct buf patch; /* what `git apply` takes */
	struct oid merge_base;
	int64_t commits;    /* since then */
	struct oid tree;    /* of the session's own repository, as it would be committed */
	struct strv undone; /* changed by a commit, and changed back in the tree alone */
};

/*
 * From where `tip` left the base, up to the tree as it is. `base_tip` is the base as the host has
 * it now, and may be unset.
 */
int changes_since_base(struct capture *capture, const struct oid *tip, const struct oid *base_tip,
		       struct changes *changes, struct error *err);
/* From a checkpoint up to the tree as it is, byte for byte. */
int changes_since_state(struct capture *capture, const struct tree_state *from,
			struct changes *changes, struct error *err);
/* From one session's tree to another's. */
int changes_between_trees(struct capture *from, struct capture *to, struct changes *changes,
			  struct error *err);
/* Add what differs between two trees or commits. Each path gets `prefix`. */
int changes_add(const struct git *git, const struct oid *from, const struct oid *to,
		const char *prefix, struct changes *changes, struct error *err);

const char *change_kind_name(enum change_kind kind);
void changes_free(struct changes *changes);
