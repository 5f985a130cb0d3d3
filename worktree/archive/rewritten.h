/*
 * Restoring after the repository's history has been rewritten, as to take a secret out of it. The
 * tool that did so has moved refs/sessions/ID/ too, and the session follows those refs. The old
 * commits never return to the repository: their pack is kept in the session's folder.
 */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/private/confined_git.h"

/* In the session's folder: one pack for each rewrite. */
#define REWRITTEN_OLD_PACKS "before-rewrite"

/* Make the archive name the new commits. `git_dirs` are its git directories. Can be repeated. */
int rewritten_follow(const struct workspace *space, const struct refs *saved,
		     const struct refs *now, const char *const *git_dirs, struct error *err);
bool rewritten_was_followed(const struct workspace *space);

/* Bring an archived index to the new HEAD, but for the sorted `changed` paths below `folder`. */
int rewritten_move_index(const struct git *git, const struct strv *changed, const char *folder,
			 struct error *err);
