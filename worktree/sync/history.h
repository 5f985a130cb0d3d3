/* Whether a pull request's head contains a commit, found out without changing the repository. */
#pragma once

#include "worktree/git/quarantine.h"
#include "worktree/private/workspace.h"

/*
 * Whether `commit` is `head` or one of its ancestors. If the host lacks `head`, it is fetched as
 * `ref` from `remote` into a folder below `scratch`, so that the repository does not change.
 */
struct remote_head {
	struct oid oid;
	const char *remote;
	const char *ref;
};

struct repo;
int history_head_contains(const struct repo *repo, const char *scratch,
			  const struct remote_head *head, const struct oid *commit, bool *yes,
			  struct error *err);

/* Unless it has `head`, fetch that into a quarantine's git. */
int history_fetch_head(const struct repo *repo, const struct remote_head *head,
		       struct git *quarantined, struct error *err);

/* Let `quarantine` see a commit of the session's that the host may not have fetched. */
int history_borrow(const struct workspace *space, const struct oid *commit,
		   const struct quarantine *quarantine, struct error *err);
