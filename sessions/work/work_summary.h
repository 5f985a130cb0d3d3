/* What a session has changed, and what of that a person should read before trusting it. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/inspect/changes.h"
#include "worktree/sync/history.h"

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
	struct buf patch;         /* if it was asked for */
};

int work_summary_take(const struct store *store, const struct session *session, bool with_patch,
		      struct work_summary *work, struct error *err);
void work_summary_free(struct work_summary *work);

/* How the session's tip stands to its base today. Fails if the host lacks either. */
int work_summary_distance(const struct session *session, const struct work_summary *work,
			  struct distance *distance, struct error *err);
