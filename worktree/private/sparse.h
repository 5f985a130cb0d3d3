/*
 * A worktree has two indexes, and git in each marks only the files that it has left out itself. To
 * the other they would look deleted. These carry the marks across, and never hide a file that is
 * there.
 */
#pragma once

#include "worktree/private/confined_git.h"

#define SPARSE_PATTERNS "info/sparse-checkout"

/* Whether either side has sparse patterns. */
bool sparse_is_used(const struct workspace *space);

/* Mark inside what the host side leaves out: all of it, or only among the sorted `only`. */
int sparse_follow_host(const struct confined_git *confined, const struct strv *only,
		       struct error *err);
/* The same, for the files that differ between two commits. */
int sparse_follow_commit(const struct confined_git *confined, const struct oid *from,
			 const struct oid *to, struct error *err);
/* Mark on the host side what the session leaves out, and unmark what it has brought back. */
int sparse_follow_session(const struct confined_git *confined, struct error *err);

/*
 * Move an index that has nothing staged from one commit to another, without marks on what differs.
 * read-tree demands the blob of every new file, and a partial clone lacks those that it leaves out.
 */
int sparse_move_index(const struct git *git, const struct oid *from, const struct oid *to);
