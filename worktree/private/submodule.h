/*
 * The submodules that a session was given at creation. Each is a workspace of its own, whose host
 * repository is the host's copy of that submodule. Below the session's folder:
 *
 *   submodules/N/record   NUL-separated: its parent's N or 0, name, path, base commit, kind of copy
 *   submodules/N/git/     the private git directory, mounted where its .git file points
 *   submodules/N/         also the copied-refs, agreed, hold and synced of any workspace
 *   submodules/N/host/    the same records for its host side
 *   modules               in a worktree, a link to modules/ in its host side
 *
 * A .git file in the tree names modules/NAME there, which is a link on the host and a mount inside.
 * In a session without the same paths, it names modules/NAME in the parent's git directory.
 *
 * N counts from 1 without a gap, parents first. No agent can write a record, or replace git/.
 *
 * In a worktree, the host side is a repository of its own at modules/NAME in its parent's host
 * side, as git would make it. It is no linked worktree of the host's copy, since `git submodule
 * update` would then point that copy's core.worktree at the session.
 */
#pragma once

#include "worktree/git/oid.h"
#include "worktree/private/workspace.h"

#define SUBMODULES "submodules"

enum { SUBMODULE_MAX_COUNT = 256, SUBMODULE_MAX_DEPTH = 8 };

struct submodule {
	size_t number, parent;
	char *name;    /* in its parent's .gitmodules */
	char *path;    /* at creation, from the top of the session's tree */
	bool embedded; /* the host's copy was a .git folder in the main checkout */
	/* First the git directory that is used inside, and then the host's, if that differs. */
	struct workspace sides[2];
	size_t side_count;
};

struct submodules {
	struct submodule *items;
	size_t len, cap;
};

#define SIDE_EACH(side, submodule)                                                                 \
	for (const struct workspace *(side) = (submodule)->sides;                                  \
	     (side) < (submodule)->sides + (submodule)->side_count; (side)++)

/* `session` must outlive the list, unchanged. Starts no process. */
int submodules_load(const struct workspace *session, struct submodules *list, struct error *err);
void submodules_free(struct submodules *list);

/* Work out the sides of the last in the list from its other fields. */
void submodules_describe_last(const struct workspace *session, struct submodules *list,
			      const char *base_commit);
int submodule_save(const struct submodule *submodule, struct error *err);
void submodule_free(struct submodule *submodule);

/* Whether `path` below `top`, reached through no link, is a git directory and lies in no other. */
bool submodule_copy_is_at(const char *top, const char *path);
/* Fails, with the remedy, if the host's copy is gone. */
int submodule_require_copy(const struct submodule *submodule, struct error *err);

/* False once someone has deleted this git directory, or put a link to another in its place. */
bool submodule_side_exists(const struct workspace *side);
/* Whether it lies in the host's repository, rather than in the session's folder. */
bool submodule_side_is_hosted(const struct workspace *side);

/*
 * The submodule that the .git file at `path` in the tree leads to, or NULL. The agent may have
 * moved it, or put anything else there.
 */
const struct submodule *submodules_at(const struct submodules *list, int tree_fd, const char *path);
/* The submodule whose git directory is or holds `git_dir`, a path inside the sandbox; or NULL. */
const struct submodule *submodules_holding(const struct submodules *list, const char *git_dir);
/* Make the .git file at `path` in the tree lead to this submodule. */
int submodule_point(const struct submodule *submodule, int tree_fd, const char *path,
		    struct error *err);
/* Write again those that git on the host has rewritten, as `git mv` does, to a path of its own. */
void submodules_repoint(const struct workspace *session);
/* Make the link `modules`, if the session needs one and it is not right. */
int submodules_link_host_sides(const struct workspace *session, struct error *err);
/* Whether the one at its first path is left from before the repository moved. */
bool submodule_points_to_old_place(const struct submodule *submodule, int tree_fd);
/* Whether `setting`, as its core.worktree, means `path` in the tree. */
bool submodule_is_work_tree(const struct submodule *submodule, const char *path,
			    const char *setting);

/* Where the session's commit `tip` puts it, as far as the host's copies tell; unset if nowhere. */
struct oid submodules_gitlink(const struct submodules *list, const struct submodule *submodule,
			      const struct oid *tip);

/* Put each private git directory where the submodule's .git file points. */
void submodules_grant(const struct workspace *session, struct sandbox_policy *policy);
