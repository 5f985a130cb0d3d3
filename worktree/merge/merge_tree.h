/*
 * A tree aside in which a session's commits are rebased or merged, confined and with the user's own
 * drivers and filters. A conflict there changes nothing of the session's or the user's.
 */
#pragma once

#include "worktree/private/confined_git.h"

enum merge_way { MERGE_BY_REBASE, MERGE_BY_MERGE, MERGE_BY_SQUASH };

/* Start it zeroed, and do not move it. */
struct merge_tree {
	struct workspace space;
	struct confined_git confined;
	struct strv conflicts; /* after a step that did not apply */
	bool stays;            /* its folder outlasts merge_tree_free */
};

/* Describe the one in the folder `name` of a session's, at the commit `base`. */
void merge_tree_locate(struct merge_tree *tree, const struct workspace *session, const char *name,
		       const struct oid *base);
/* Replace whatever is there with a checkout of that commit. */
int merge_tree_make(struct merge_tree *tree, const struct workspace *session, bool has_crypt_key,
		    struct error *err);
void merge_tree_free(struct merge_tree *tree);

/*
 * Put the commits of `tip`, which the host has, on top of the base, and give the host the result. A
 * conflict is no failure: it leaves *result unset, and fills `conflicts`.
 */
int merge_tree_combine(struct merge_tree *tree, enum merge_way way, const struct oid *tip,
		       const char *base_name, struct oid *result, struct error *err);
/* Then apply these commits, which it must have, even those that change nothing. Likewise for a
 * conflict. */
int merge_tree_pick(struct merge_tree *tree, const struct oids *commits, struct error *err);
