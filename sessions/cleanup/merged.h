/* The facts that come from a forge: a session's pull requests, and whether one holds its tip. */
#pragma once

#include "base/parallel.h"
#include "sessions/cleanup/assess.h"
#include "sessions/store/session.h"
#include "worktree/git/oid.h"

/* Proof from git alone, with no forge and no network, that a session's work is in its base. */
/* *proof gets a sentence, or NULL if there is none. `tip` need not have been fetched. */
int landed_prove(const struct session *session, const struct oid *tip, char **proof,
		 struct error *err);

/* Connects to a repository's forges in a thread. The caller sets only the first two members. */
struct warm_up {
	const struct store *store;
	const struct config *config;
	char *common_dir;
	struct forge_servers servers; /* the caller's to use once `task` is joined */
	struct async_task task;
};

/* For a session that the forge will be asked about. Only the first call does anything. */
void warm_up_start(struct warm_up *warm_up, const struct session *session);
void warm_up_free(struct warm_up *warm_up);

/* For sessions of one repository. Also stores the pull request that best describes each. */
void merged_assess(struct store *store, const struct assess_request *request,
		   struct forge_servers *servers, struct assessment **batch, size_t count);
