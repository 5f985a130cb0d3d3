/*
 * Makes sessions of linked worktrees that other tools made, where they stand, and takes back
 * session folders that have lost their rows. However it ends, the worktree's files, index and
 * branch stay as they are.
 */
#pragma once

#include "sessions/store/scope.h"

enum adoption {
	ADOPTION_NEW,
	ADOPTION_TAKEN_BACK,
	ADOPTION_NEEDLESS, /* it was a session already */
};

/* `path` is anywhere in the worktree or the folder. Start `session` zeroed. */
int adopt_path(struct store *store, const char *path, bool sandboxed, struct session *session,
	       enum adoption *outcome, struct error *err);

/* Add the path of each worktree and session folder in the scope that can be adopted. */
int adopt_candidates(struct store *store, const struct scope *scope, struct strv *paths,
		     struct error *err);
