/*
 * Git LFS keeps large files beside git's objects, so fetching commits does not bring them.
 *
 * `git lfs prune` does not know what refs/sessions/ID/ needs. So the objects of a removed session
 * are pinned by hard links in the host's git directory, as lfs/sessions/ID/OID.
 */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/git/repo.h"
#include "worktree/private/confined_git.h"

#define LFS_OBJECTS "lfs/objects"

/* Where a repository keeps the object with this SHA-256. The caller frees. */
char *lfs_object_path(const char *common_dir, const char *name);
/* Store a copy of the file `source` there, if it matches. Writers that may overlap must differ. */
int lfs_take(const char *common_dir, const char *name, int source, const char *writer,
	     struct error *err);

/* Copy the LFS objects that only the private git directory has to the host, checking each. */
int lfs_save(const struct confined_git *confined, struct error *err);
/*
 * The same, and prove and pin the host's copy of each. Those that the base commit lacks are linked
 * into the archive too. The private ones may then be deleted.
 */
int lfs_save_for_good(const struct confined_git *confined, struct error *err);

/* Whether `blob` is the pointer to the bytes of an open file. *object then names them. */
bool lfs_points_to(const uint8_t *blob, size_t hash_bytes, int fd, struct oid *object);
/* Prove the host's copy of an object, and pin it. lfs_flush_pins makes that last. */
int lfs_pin(const struct workspace *space, const char *name, struct error *err);
int lfs_flush_pins(const struct workspace *space, struct error *err);

/* Give the host back the pinned and the archived objects that it lacks. */
int lfs_revive(const struct workspace *space, struct error *err);
int lfs_unpin(const struct workspace *space, struct error *err);

/* Download the base's objects from `origin`, or else the first remote, and share them. */
int lfs_provide(const struct workspace *space, const struct repo *repo, struct error *err);
/* Add the remedy to the error of a checkout that failed for want of an object. Returns -1. */
int lfs_explain(const struct git_settings *host, bool downloaded, struct error *err);
