/* Sends a session's commits for review: fetch, push, and a pull request unless one is open. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/store/session.h"

struct submit_request {
	const char *title; /* these two default to what the commits say */
	const char *body;
	bool draft;
};

/* The pull request itself is then in the session's row. */
struct submission {
	char *remote;
	char *branch;
	bool pushed;          /* false if the remote had the tip already */
	bool created;         /* false if a pull request was open already */
	size_t uncommitted;   /* paths, which were left out */
	struct strv unpushed; /* submodules that it moves to a commit that no remote has */
};

int pull_submit(struct store *store, const struct config *config, struct session *session,
		const struct submit_request *request, struct submission *submission,
		struct error *err);
void submission_free(struct submission *submission);
