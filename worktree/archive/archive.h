/*
 * Turns a session's files into its archive, which needs nothing but a repository with the base:
 *
 *   tree/, home/, tmp/   what was not proven to be dispensable (proof.h), moved there by rename
 *   git/          the private git directory, without its objects and refs
 *   host-git/     a copy of a worktree's host-side git directory
 *   refs          the private refs that were the session's own
 *   host-refs     the host-side HEAD and the session's branch on the host
 *   changed       the paths that differed from the index or HEAD, NUL-separated
 *   index.pack, host-index.pack   the objects that only an index held
 *   refused.pack  see refused_load
 *   dropped       what the removal destroyed, for telling the user
 *   lfs/          the LFS objects that the base lacks
 *   recipes       see recipes.h
 *   saved-refs, commits.pack      see commits.h
 *   unsaved-repositories          see sidework.h
 *   submodules/   see submodules.h
 */
#pragma once

#include "worktree/archive/proof.h"
#include "worktree/git/checkouts.h"
#include "worktree/private/snapshot.h"

#define ARCHIVE_TREE "tree"
#define ARCHIVE_HOME "home"
#define ARCHIVE_TMP "tmp"
#define ARCHIVE_GIT "git"
#define ARCHIVE_HOST_GIT "host-git"
#define ARCHIVE_REFS "refs"
#define ARCHIVE_HOST_REFS "host-refs"
#define ARCHIVE_HOST_HEAD "refs/head"
#define ARCHIVE_HOST_BRANCH "refs/branch"
#define ARCHIVE_CHANGED "changed"
#define ARCHIVE_DROPPED "dropped"
#define ARCHIVE_PACK "index.pack"
#define ARCHIVE_HOST_PACK "host-index.pack"
#define ARCHIVE_REFUSED_PACK "refused.pack"

/* Where the tree is while it is checked once more. The caller frees. */
char *archive_aside_path(const struct workspace *space);
int archive_set_aside(const struct workspace *space, struct error *err);
/* Whether any of the session's own folders has been moved into the archive. */
bool archive_has_files(const struct workspace *space);
/* Undo archive_set_aside and archive_prepare. Refuses once the archive has files. */
int archive_put_back(const struct workspace *space, struct error *err);

struct archive_request {
	const struct tree_scan *scan; /* of the tree where it is, aside */
	struct drop_plan *plan;       /* zeroed but for `scanned`; it gets what is to go */
	struct snapshot *snapshot;
	bool unsaved; /* there is uncommitted work */
	/* The session's branch is to be deleted if it is still at this commit; unset for never. */
	struct oid spent_branch;
};

/* Save every commit on the host, and write down what is to go. Nothing is deleted or moved. */
int archive_prepare(const struct confined_git *confined, const struct archive_request *request,
		    struct error *err);
/* Archive one git directory. With `plain`, its index equals HEAD and is not saved. */
int archive_save_git_dir(const struct confined_git *confined, struct snapshot *snapshot,
			 const struct oids *from_host, bool plain, struct error *err);

/* Delete and move, as prepared. These two can be repeated after an interruption. */
int archive_files(const struct workspace *space, struct error *err);
int archive_unlink(const struct workspace *space, struct checkouts *known, struct error *err);

/*
 * What deleting all of a session would free, with its tree at `tree`. `tree_bytes` is from a
 * scan, and saves another walk unless it is 0.
 */
int64_t archive_whole_bytes(const struct workspace *space, const char *tree, int64_t tree_bytes);

struct archive_size {
	int64_t total;
	int64_t shared; /* the part of it that has a hard link elsewhere */
};

/* About how many bytes the archive would take. */
struct archive_size archive_estimate(const struct workspace *space, const struct tree_scan *scan,
				     const struct drop_plan *plan);
