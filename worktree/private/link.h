/*
 * What a session adds to the host's repository: a locked, linked worktree and its branch, or a
 * clone's remote. The caller keeps others of ours from changing the same repository meanwhile.
 */
#pragma once

#include "worktree/git/checkouts.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

/*
 * Make the tree's folder with nothing in it but its .git file, and set space->link. A worktree's
 * HEAD is detached at `commit` or, if that is NULL, on the session's branch, which must exist.
 * It gets the own settings and sparse patterns of the git directory `like`, unless that is NULL.
 */
int link_create(struct workspace *space, const struct oid *commit, const char *like,
		struct error *err);

/* Flush what link_create made, and the session's refs. Half a worktree can break git's gc. */
int link_flush(const struct workspace *space, struct error *err);
/* Flush the folders of the refs that publishing moves, since git flushes only their files. */
int link_flush_refs(const struct workspace *space, struct error *err);

/* Undo link_create, but for the tree's folder. Touches only what is proven to be this session's. */
int link_remove(const struct workspace *space, struct error *err);

/* Lock the worktree as link_create does, unless it is locked already. */
int link_lock(const struct workspace *space, struct error *err);

/*
 * Where the pointers between a worktree and its repository lead, be they relative or not: the git
 * directory that the tree's .git file names, the tree that a git directory serves, and its common
 * directory. NULL if there is no such pointer. What it names need not exist. The caller frees.
 */
char *link_git_dir_of(const char *tree);
char *link_tree_of(const char *git_dir);
char *link_common_dir_of(const char *git_dir);
/* The content of a .git file that points to `git_dir`. The caller frees. */
char *link_pointer_to(const char *git_dir);

/*
 * Whether this text of a .git file leads straight to space->link. `git worktree repair` makes it
 * relative for a user who prefers that, and both ends have the same paths inside.
 */
bool link_is_named_by(const struct workspace *space, const char *dot_git);
/* Whether the tree's .git file is, to the byte, what link_point_tree writes. */
bool link_tree_is_pointed(const struct workspace *space);
/* Write the tree's .git file, and the host-side git directory's pointer back to it. */
int link_point_tree(const struct workspace *space, struct error *err);
int link_point_back(const struct workspace *space, struct error *err);

/* Why someone else has locked the worktree, or NULL. The caller frees. */
char *link_foreign_lock(const struct workspace *space);

/* The worktree in which `branch` is checked out, or NULL. */
int link_checked_out_at(const struct git *host, const char *branch, char **path, struct error *err);

/* Delete the session's branch if it is at `expected` and not checked out. */
int link_delete_branch(const struct workspace *space, const struct oid *expected,
		       struct error *err);
/* The same, for one of a series. `known` may be NULL. */
int link_delete_branch_among(const struct workspace *space, const struct oid *expected,
			     struct checkouts *known, struct error *err);

/*
 * Registers a worktree as `git worktree add --no-checkout --lock` would, by
 * gitrepository-layout(5). Git first opens every other worktree's refs, which with thousands takes
 * hundreds of megabytes.
 */

/* False if git would write more or other files in a repository with these settings. */
bool register_is_enough(const struct git_settings *settings);

/* As link_create, on a branch of the session's that nobody else has checked out. */
int register_worktree(struct workspace *space, struct error *err);
