/*
 * An archive's own copy of its commits, so that it does not depend on refs/sessions/ID/:
 *
 *   saved-refs     those refs, as they were at the removal
 *   commits.pack   all that they reach and the base lacks
 *   commit-list    the name, author time and subject of those commits, the base and its last
 *                  ancestors, by which a rewritten one is recognised
 *
 * A submodule's archive has the same. An archive of format 1 has none of these, and needs the refs.
 */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/workspace.h"

#define COMMITS_PACK "commits.pack"

/* Write the saved refs, their pack and their list into the archive. Call fetch_save first. */
int commits_archive(const struct workspace *space, struct error *err);
/* The refs of `saved-refs`; none for format 1. */
int commits_load_refs(const struct workspace *space, struct refs *saved, struct error *err);
/* The same refs as the host has them now. */
int commits_list_refs(const struct workspace *space, struct refs *refs, struct error *err);

/*
 * Whether the host's refs show a rewrite of the saved commits: one is at a commit that the archive
 * does not know, with the author time and subject of one that it does. Refs from an older copy of
 * the repository, or from another store's session with the same id, are no such proof.
 */
bool commits_were_rewritten(const struct workspace *space, const struct refs *now);
/* Whether the archive has all that it takes to be restored into the repository at `common_dir`. */
bool commits_fit(const struct workspace *space, const char *common_dir);
/*
 * Put the saved refs and their commits back on the host. `now` is from commits_list_refs. What a
 * ref held instead stays under kept/, and sets *displaced.
 */
int commits_return(const struct workspace *space, const struct refs *saved, const struct refs *now,
		   bool *displaced, struct error *err);

/*
 * Restoring after the repository's history has been rewritten, as to take a secret out of it. The
 * tool that did so has moved refs/sessions/ID/ too, and the session follows those refs. The old
 * commits never return to the repository: their pack is kept in the session's folder.
 */

/* In the session's folder: one pack for each rewrite. */
#define REWRITTEN_OLD_PACKS "before-rewrite"

/* Make the archive name the new commits. `git_dirs` are its git directories. Can be repeated. */
int rewritten_follow(const struct workspace *space, const struct refs *saved,
		     const struct refs *now, const char *const *git_dirs, struct error *err);
bool rewritten_was_followed(const struct workspace *space);

/* Bring an archived index to the new HEAD, but for the sorted `changed` paths below `folder`. */
int rewritten_move_index(const struct git *git, const struct strv *changed, const char *folder,
			 struct error *err);
