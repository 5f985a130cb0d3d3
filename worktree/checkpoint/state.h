/* A tree's files, index and HEAD at one moment, by their objects in the vault. */
#pragma once

#include "worktree/git/refs.h"

/* In repo_state.unusual, before a path that `git add -N` has added. */
#define STATE_INTENDED "intended\t"

struct repo_state {
	char *path;       /* of a submodule; empty for the session's own repository */
	struct oid files; /* byte for byte, tracked or not, but for those that git ignores */
	struct oid index;
	struct strv unusual; /* what a tree cannot hold of an index: conflicts, as --index-info
				takes them */
	struct git_head head;
	char *operation; /* that was in progress, or NULL */
};

/* The session's own repository comes first. */
struct tree_state {
	struct repo_state *items;
	size_t len, cap;
	struct strv left_out; /* sorted: large and masked files, and nested repositories */
};

bool tree_state_same(const struct tree_state *a, const struct tree_state *b);
const struct repo_state *tree_state_find(const struct tree_state *state, const char *path);
/* Add the objects that it needs. */
void tree_state_roots(const struct tree_state *state, struct oids *roots);
/* As records of "KEY VALUE". tree_state_take passes over any other record. */
void tree_state_format(const struct tree_state *state, struct strv *records);
void tree_state_take(struct tree_state *state, const char *record);
void tree_state_copy(const struct tree_state *from, struct tree_state *to);
void tree_state_free(struct tree_state *state);
