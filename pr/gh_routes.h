/* Where the gh program's requests belong: the APIs of the GitHubs that the remotes are on. */
#pragma once

#include "pr/forge.h"

/* All strings are owned. */
struct gh_route {
	char *login;     /* the forge's host as gh knows it, which is without a port */
	char *host;      /* the one that gh addresses */
	char *prefix;    /* of gh's path; may be empty */
	char *target;    /* the URL that takes the place of those two */
	char *origin;    /* of the API, which decides the token */
	char *token_env; /* NULL for the usual variables */
};

struct gh_routes {
	struct gh_route *items;
	size_t len, cap;
};

/* Contacts nothing. */
void gh_routes_find(const struct forge_context *context, struct gh_routes *routes);
/* The first route for a request, or NULL. The caller frees *url. */
const struct gh_route *gh_routes_match(const struct gh_routes *routes, const char *authority,
				       const char *path, char **url);
void gh_routes_free(struct gh_routes *routes);
