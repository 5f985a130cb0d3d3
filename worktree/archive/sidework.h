/* What a session holds beside its tip, and that merging the tip therefore does not merge. */
#pragma once

#include "worktree/private/snapshot.h"

/* In an archive: the repositories outside the tree that have work of their own. */
#define SIDEWORK_REPOSITORIES "unsaved-repositories"

/*
 * Add the short names of its stash, and of its branches and tags whose commits neither its tip nor
 * any of the host's refs has. What git cannot tell counts as unmerged.
 */
void sidework_in_session(const struct confined_git *confined, const struct snapshot *snapshot,
			 struct strv *names);
/* The same for a removed session, with those repositories. */
void sidework_in_archive(const struct workspace *space, struct strv *names);
