/* What GitHub's two APIs share. Internal to pr/. */
#pragma once

#include "pr/driver.h"

/* The fields of a pull request that matter here. Borrowed from the reply. */
struct github_pull {
	int64_t number;
	enum pr_state state;
	const char *url;
	const char *sha;
	const char *branch;
	const char *base;
	const char *repo;  /* NULL for a deleted fork */
	const char *owner; /* may be NULL too, then */
};

/* Add it to the search's answer if it is about that work and comes from one of its heads. */
void github_consider(const struct forge_search *search, const struct github_pull *listed);

/* Beside /api/v3 on an enterprise server, and below the API elsewhere. The caller frees. */
char *github_graphql_url(const char *api);
/* The driver's `lookup_batch`, over GraphQL, which takes no request without a token. */
bool github_lookup_batch(const struct forge_repos *repos, struct forge_query *queries,
			 size_t count);
