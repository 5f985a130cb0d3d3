/*
 * Reads HEAD and refs from git's files, which is far quicker than starting git. Whatever is
 * unusual is left to `git`, so the answers are git's own.
 */
#pragma once

#include "worktree/git/refs.h"

/* `git_dir` is where the host sees the git directory that `git` works on. It is read as data. */
int refs_direct_head(const struct git *git, const char *git_dir, struct git_head *head,
		     struct error *err);
/* The same without git: false unless HEAD is plainly on a branch. `common_dir` may be NULL. */
bool refs_direct_try_head(const char *common_dir, const char *git_dir, struct git_head *head);
/*
 * What refs_list_named would add. False, with nothing added, if only git can tell. Unlike git, it
 * reads no folder but those that are asked for.
 */
bool refs_direct_try_list(const char *git_dir, const char *const *prefixes, struct refs *refs);
/* Whether an open folder has a HEAD file that names a ref or a commit. */
bool refs_direct_has_head(int dir);
/* `branch` is a full name. */
int refs_direct_branch(const struct git *host, const char *branch, struct oid *oid,
		       struct error *err);
/*
 * The branch that a HEAD file below the open common directory names, or NULL if it is detached.
 * False if only git can tell where it leads.
 */
bool refs_direct_head_names(int common, const char *head_file, char **branch);
