/*
 * Runs the `check` commands on a session's work. They run in a scratch session, with a fresh home
 * and dependencies from the main checkout, so that nothing which an agent can write has a say.
 */
#pragma once

#include "sessions/config/config.h"
#include "sessions/store/session.h"

/* Start it zeroed. */
struct check_result {
	bool passed;
	char *failure; /* which command ended with which status */
	char *output;  /* the end of what it printed */
};

/* The repository's settings. Refuses if they have a `check` that is not trusted. */
int check_load_settings(const struct store *store, const struct session *session,
			struct config *config, struct error *err);
/* Check the tree as it is, uncommitted work included. Both store the verdict. */
int check_session(struct store *store, const struct session *session, const struct config *config,
		  struct check_result *result, struct error *err);
/* Check a commit that the host has, which stands for the session's commit `own`. */
int check_commit(struct store *store, const struct session *session, const struct config *config,
		 const struct oid *own, const struct oid *commit, struct check_result *result,
		 struct error *err);
void check_result_free(struct check_result *result);
