/* The facts that come from a forge: a session's pull requests, and whether one holds its tip. */
#pragma once

#include "base/parallel.h"
#include "sessions/cleanup/assess.h"
#include "sessions/store/session.h"
#include "worktree/git/oid.h"

/* Proof from git alone, with no forge and no network, that a session's work is in its base. */

/* *proof is a sentence, or NULL if there is none. It changes nothing, and `tip` may be unfetched.
 */
int landed_prove(const struct session *session, const struct oid *tip, char **proof,
		 struct error *err);

/* Readies one repository's forges beside other work. Start it zeroed but for the first two. */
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
void merged_assess(struct store *store, const struct config *config, struct forge_servers *servers,
		   struct assessment **batch, size_t count);
