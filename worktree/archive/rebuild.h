/*
 * Turns an archive (see archive.h) back into a session. The tree is rebuilt where it lies in the
 * archive, out of everyone's way, and moves into place only once it is whole and on the disk.
 */
#pragma once

#include "worktree/private/confined_git.h"

/*
 * First, see that the host has the commits, returning those that it has lost. If its history has
 * been rewritten, the archive follows (rewritten.h), and *base is set to the new base commit.
 */
int rebuild_commits(const struct workspace *space, struct oid *base, struct error *err);
/* Add the session to the host's repository again, as link_create does. Sets space->link. */
int rebuild_link(struct workspace *space, struct error *err);
/* Bring back its objects, refs, index and files. `lost` gets the copies whose source has gone. */
int rebuild_content(const struct workspace *space, struct strv *lost, struct error *err);

/* Those steps for one git directory. `folder` is where that one's files are in the tree. */
int rebuild_commits_of(const struct workspace *space, const char *const *git_dirs, struct oid *base,
		       struct error *err);
int rebuild_refs(const struct workspace *space, const char *git_dir, struct error *err);
int rebuild_index(const struct confined_git *confined, const char *folder, struct error *err);
int rebuild_files(const struct confined_git *confined, int tree, const char *folder,
		  struct error *err);

/* Undo rebuild_link, and free what is cheap to free. The archive can be rebuilt again. */
int rebuild_abandon(const struct workspace *space, struct error *err);

/* Move it all into place, and delete the empty archive. Can be repeated after an interruption. */
int rebuild_place(const struct workspace *space, struct error *err);
