/* What a session has changed, and what of that a person should read before trusting it. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/checkpoint/changes.h"

struct work_summary {
	struct changes changes;
	char *branch; /* that its HEAD is on, without refs/heads/; NULL if detached */
	struct oid tip;
	size_t uncommitted;       /* paths */
	bool unfetched;           /* the host lacks some of its commits */
	bool untouched;           /* no commit, stash or edit was ever made */
	bool has_ignored;         /* files */
	struct strv unmerged;     /* see worktree/archive/sidework.h */
	struct strv repositories; /* inside the tree */
	struct strv runnable;     /* changed or ignored files that the host may run */
	struct strv unshown;      /* changed files that are masked or too large for the patch */
	char *operation;          /* such as "a rebase", that has stopped half-way; or NULL */
};

/* Start `work` zeroed, but for changes.paths. */
int work_summary_take(const struct store *store, const struct session *session, bool with_patch,
		      struct work_summary *work, struct error *err);
void work_summary_free(struct work_summary *work);
