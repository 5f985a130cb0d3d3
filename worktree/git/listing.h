/* What a commit holds, as the entries of an index. */
#pragma once

#include <stdbool.h>

#include "worktree/git/git.h"
#include "worktree/git/index.h"

/*
 * The entries have no stat data, and the cache tree is complete. They are proven to hash to the
 * commit's tree, and their names are ordinary (names.h). Fails for a commit that git would not have
 * made from an index.
 */
int listing_read(const struct git *host, const char *commit, struct index *index,
		 struct error *err);

/* Git's own list, with no proof, stat data or flags: of a tree or commit, or of its index. */
int listing_of_tree(const struct git *git, const char *tree, struct index *index,
		    struct error *err);
int listing_of_index(const struct git *git, size_t hash_bytes, struct index *index,
		     struct error *err);

/* Which paths are safe for us to write. Git checks out, or refuses, all the others. */

/*
 * False for every path that git refuses under any setting: one with an empty part, "." or "..", or
 * with .git in a spelling that some filesystem takes for it, and a symbolic link with .gitmodules
 * in one. Also false for a few near misses, and for very long or deep paths.
 */
bool names_are_ordinary(const char *path, bool is_link);
