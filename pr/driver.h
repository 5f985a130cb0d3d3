/* What each kind of forge provides. Internal to pr/. */
#pragma once

#include "pr/forge.h"
#include "pr/token.h"

/* A repository on a forge that one of the git remotes names. */
struct forge_repo {
	struct forge_server *server;
	char *path;         /* OWNER/NAME */
	const char *remote; /* the git remote, preferably one that fetches from it */
};

struct forge_repos {
	struct forge_repo *items;
	size_t len, cap;
};

struct forge_driver {
	const char *name;           /* in the settings */
	const char *const *headers; /* of every request */
	const char *token_header;   /* what comes before the token */

	/* The forge's own name for `host` if it needs no setting, or NULL. Borrowed. */
	const char *(*public_host)(const char *host);
	/* The usual address of the API on HOST[:PORT]. The caller owns it. */
	char *(*usual_api)(const char *host);
	int (*find_token)(const char *origin, const char *variable, struct token *token,
			  struct error *err);
	/* Check that the repository can be read, and update its path if it has been renamed. */
	int (*identify)(struct forge_repo *repo, struct error *err);
	/*
	 * Add to each query the pull requests in `repo` that come from one of `heads`. Skips
	 * queries that have a `detail`, and gives one to those that it cannot answer in full.
	 */
	void (*lookup)(const struct forge_repo *repo, const struct forge_repos *heads,
		       struct forge_query *queries, size_t count);
};

extern const struct forge_driver github_driver;

/* NULL past the last type. */
const struct forge_driver *forge_driver(enum forge_type type);
/* Record why a query has no answer, as one printable line. The first cause stays. */
void forge_query_fail(struct forge_query *query, const struct error *cause);
