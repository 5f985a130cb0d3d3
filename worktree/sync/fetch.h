/*
 * Saves a session's commits in the host's repository, below refs/sessions/ID/:
 *
 *   base, tip          where the session began, and its HEAD
 *   heads/B, tags/T    its own branches and tags; any other ref R is at other/R
 *   stash/N            its stash entries
 *   kept/OID           whatever else it ever held on to: amended, dropped or deleted commits
 *   host/...           in a submodule, the same for its host side
 *
 * A commit that was reachable from there once stays so. No other ref and no FETCH_HEAD is touched.
 */
#pragma once

#include "worktree/private/snapshot.h"

/* `from_host` are commits that the host already has, to be kept too; it may be NULL. */
int fetch_save(const struct confined_git *confined, const struct snapshot *snapshot,
	       const struct oids *from_host, struct error *err);

/*
 * After fetch_save, make refs/sandboxes/NAME/ show the same: B for a branch, and @tags/T, @stash/N,
 * @detached and @kept/OID for the rest. `mirrored` gets those refs.
 */
int fetch_mirror(const struct workspace *space, const struct snapshot *snapshot,
		 struct refs *mirrored, struct error *err);

/* Whether the session has commits that no ref on the host reaches, other than a remote's. */
bool fetch_is_due(const struct workspace *space, const struct snapshot *snapshot);

/* The commit at refs/sessions/ID/tip; unset if there is none. */
int fetch_saved_tip(const struct workspace *space, struct oid *tip, struct error *err);

/* Record the base commit at creation and, if asked, make the session's branch there too. */
int fetch_begin(const struct workspace *space, bool with_branch, struct error *err);
/* Delete all of refs/sessions/ID/, and the pins of its LFS objects. */
int fetch_forget(const struct workspace *space, struct error *err);
