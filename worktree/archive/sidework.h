/* What a session holds beside its tip, and that merging the tip therefore does not merge. */
#pragma once

#include <stdint.h>

#include "worktree/git/refs.h"
#include "worktree/private/snapshot.h"
#include "worktree/private/workspace.h"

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

/*
 * What a session amended or reset away stays in the user's repository, below
 * refs/sessions/ID/kept/, until the session is purged. This measures it.
 */

/* Those refs of every session of a repository. Start it zeroed; it serves one session after
 * another. */
struct abandoned {
	char *common_dir;
	struct refs refs;
};

/* The bytes of the objects that only this session's such refs hold; 0 if git cannot tell. */
int64_t abandoned_bytes(struct abandoned *known, const struct workspace *space);
void abandoned_free(struct abandoned *known);
