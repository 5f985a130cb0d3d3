/* How a repository's tree and index differ from its HEAD, whatever its config would hide. */
#pragma once

#include "worktree/git/git.h"
#include "worktree/inspect/stat_compare.h"

/* Every list is sorted, and names folders without a final slash. */
struct tree_status {
	struct strv files;      /* the index's files and links */
	struct strv submodules; /* its other entries */
	struct strv changed;    /* staged, edited, deleted, in conflict or untracked */
	struct strv ignored;
	struct strv flagged; /* under assume-unchanged or skip-worktree */
};

/*
 * `git` runs in a confined git. `tree_fd` is its top folder as the host sees it. A warning from
 * git, as for a folder that it cannot read, is a failure.
 */
int tree_status_read(const struct git *git, const char *scratch_index, int tree_fd,
		     struct tree_status *status, struct error *err);

/*
 * The same answer, but git is asked only about what `compared` has left open, if anything. `index`
 * is what it compared the tree with, and must make the same tree as HEAD.
 */
int tree_status_complete(const struct git *git, const char *scratch_index, int tree_fd,
			 const struct index *index, const struct stat_compare *compared,
			 struct tree_status *status, struct error *err);

/* Whether git ignores all that is in this folder. */
bool tree_status_ignores(const struct tree_status *status, const char *folder);

void tree_status_free(struct tree_status *status);
