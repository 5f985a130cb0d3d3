/* Saves and publishes the commits of a session's submodules, as is done for their parent. */
#pragma once

#include "worktree/private/submodule.h"

enum exchange_kind {
	EXCHANGE_SYNC, /* publish a worktree's, and follow the host; skipped if nothing has moved */
	EXCHANGE_FETCH, /* save and mirror in either mode, and never skip */
};

/* The caller keeps other exchanges away. One that fails does not stop the others. */
int exchange_submodules(const struct workspace *session, enum exchange_kind kind,
			struct error *err);

/* Why the first submodule that is on hold cannot be published, or NULL. The caller frees. */
char *exchange_submodule_hold(const struct workspace *session);
/* Whether any may have commits that no ref in the host's copy of it reaches. */
bool exchange_submodule_is_due(const struct workspace *session);
/* Whether any may have commits at all, beyond its base. */
bool exchange_submodule_has_commits(const struct workspace *session);

/*
 * The paths of those that the session's commit `tip`, which the host has, moves to a commit that no
 * remote-tracking branch is known to reach.
 */
void exchange_list_unpushed(const struct workspace *session, const struct oid *tip,
			    struct strv *paths);
