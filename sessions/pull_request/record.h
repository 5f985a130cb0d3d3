/* What a session has pushed, and its pull request. Kept in its folder, out of the agent's reach. */
#pragma once

#include "pr/feedback.h"
#include "sessions/store/session.h"
#include "worktree/git/oid.h"

struct pull_record {
	int64_t number;     /* 0 if it has none */
	char *remote;       /* whose repository has that pull request */
	char *local_branch; /* that the session was on when it last dealt with it */
	struct oid tip;     /* and its tip then */
	struct strv pushed; /* each "COMMIT REMOTE REF" */
};

/* A session without a record has an empty one. */
int pull_record_load(const struct session *session, struct pull_record *record, struct error *err);
int pull_record_save(const struct session *session, const struct pull_record *record,
		     struct error *err);
void pull_record_free(struct pull_record *record);

/* The commit that the session last pushed there; unset if it never has. */
struct oid pull_record_pushed(const struct pull_record *record, const char *remote,
			      const char *ref);
void pull_record_set_pushed(struct pull_record *record, const char *remote, const char *ref,
			    const struct oid *commit);

/* Add the branches that the session has pushed to. */
int pull_record_branches(const struct session *session, struct strv *branches, struct error *err);

/* Make `pull` the session's pull request, in the record and in the store, and save both. */
int pull_record_adopt(struct store *store, struct session *session, struct pull_record *record,
		      const struct pull_request *pull, struct error *err);

/* Store the checks and the review state of the session's pull request. No decision rests on them.
 */
void pull_record_standing(struct store *store, struct session *session,
			  const struct pr_feedback *feedback);
/* Ask the forge for those two, and store them. If it fails, they are unknown and a note says why.
 */
void pull_record_refresh(struct store *store, const struct forge_context *context,
			 struct session *session, const struct pull_request *pull);

/*
 * Add the recorded pull request to an answer that lacks it. A search misses one from a fork that is
 * no remote, or from a branch whose name the session never had.
 */
void pull_record_complete(const struct forge_context *context, const struct session *session,
			  struct forge_query *query);
