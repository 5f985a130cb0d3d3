/*
 * Compares a tree with an index on all cores, by what the filesystem records. It reads only the
 * small files that were written in the same second as the index. It can prove that files are
 * unchanged, but never that one has changed: that takes git.
 */
#pragma once

#include "base/strv.h"
#include "worktree/git/index.h"
#include "worktree/git/oid.h"

/* The lists are sorted. Start it zeroed. */
struct stat_compare {
	/* Entries that may differ or are missing, and all submodules and flagged entries. */
	struct strv suspects;
	/* Entries that the index lacks, but for the top ".git". Their folders are not entered. */
	struct strv strangers;
	struct strv
		touched; /* entries whose files are not surely as we wrote them from their blobs */
	int64_t bytes;   /* allocated to the index's files and folders, and to the top folder */
	bool has_hard_links; /* if so, `bytes` may count a file twice */
};

/*
 * `written` is from checkout/written.h, and may be empty. Fails if a folder of the index's cannot
 * be read, or if the walk meets another mount.
 */
int stat_compare_take(int tree_fd, const struct index *index, const struct index *written,
		      struct stat_compare *compared, struct error *err);
void stat_compare_free(struct stat_compare *compared);

/* Whether the index vouches that its entries make this tree, so that nothing is staged. */
bool stat_compare_index_makes(const struct index *index, const struct oid *tree);
