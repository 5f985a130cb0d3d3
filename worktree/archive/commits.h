/*
 * An archive's own copy of its commits, so that it does not depend on refs/sessions/ID/:
 *
 *   saved-refs     those refs, as they were at the removal
 *   commits.pack   all that they reach and the base lacks
 *
 * A submodule's archive has the same. An archive of format 1 has neither, and needs the refs.
 */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/private/workspace.h"

#define COMMITS_PACK "commits.pack"

/* After fetch_save. */
int commits_archive(const struct workspace *space, struct error *err);
/* The refs of `saved-refs`; none for format 1. */
int commits_load_refs(const struct workspace *space, struct refs *saved, struct error *err);
/* The same refs as the host has them now. */
int commits_list_refs(const struct workspace *space, struct refs *refs, struct error *err);

/* Whether the archive has all that it takes to be restored into the repository at `common_dir`. */
bool commits_fit(const struct workspace *space, const char *common_dir);
/* Give the host back what it has lost of them. `now` is from commits_list_refs. */
int commits_return(const struct workspace *space, const struct refs *saved, const struct refs *now,
		   struct error *err);
