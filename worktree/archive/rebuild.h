/*
 * Turns an archive (see archive.h) back into a session. The tree is rebuilt where it lies in the
 * archive, out of everyone's way, and moves into place only once it is whole. By then all of it
 * is on the disk, but for the files that checkout/written.h can write again.
 */
#pragma once

#include "worktree/private/confined_git.h"

struct commits_found {
	struct oid new_base; /* set if the history has been rewritten: see commits.h */
	bool displaced;      /* the host's refs held other commits, which now stand under kept/ */
};

struct rebuilt {
	/* The paths from .worktreeinclude that were dropped, by what has become of their source. */
	struct strv copied;
	struct strv lost;
	int64_t bytes; /* of what we wrote from blobs, which is nearly all that the archive lacked
			*/
};

void rebuilt_free(struct rebuilt *rebuilt);

/* First, see that the host has the commits, returning those that it has lost. */
int rebuild_commits(const struct workspace *space, struct commits_found *found, struct error *err);
/* Add the session to the host's repository again, as link_create does. Sets space->link. */
int rebuild_link(struct workspace *space, struct error *err);
/* Bring back its objects, refs, index and files. */
int rebuild_content(const struct workspace *space, struct rebuilt *rebuilt, struct error *err);

/* Those steps for one git directory. `folder` is where that one's files are in the tree. */
int rebuild_commits_of(const struct workspace *space, const char *const *git_dirs,
		       struct commits_found *found, struct error *err);
int rebuild_refs(const struct workspace *space, const char *git_dir, struct error *err);
int rebuild_index(const struct confined_git *confined, const char *folder, struct error *err);
int rebuild_files(const struct confined_git *confined, int tree, const char *folder, int64_t *bytes,
		  struct error *err);

/* Undo rebuild_link, and free what is cheap to free. The archive can be rebuilt again. */
int rebuild_abandon(const struct workspace *space, struct error *err);

/* Move it all into place, and delete the empty archive. Can be repeated after an interruption. */
int rebuild_place(const struct workspace *space, struct error *err);
