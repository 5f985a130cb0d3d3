#include "pr/gh_routes.h"

#include <string.h>

#include "base/str.h"
#include "base/url.h"
#include "pr/github.h"
#include "pr/remote_url.h"

static void add(struct gh_routes *routes, const struct forge_location *forge, const char *login,
		const char *subdomain, const char *prefix, const char *target)
{
	*VEC_PUSH(routes) = (struct gh_route){
		.login = str_dup(login),
		.host = str_format("%s%s", subdomain, login),
		.prefix = str_dup(prefix),
		.target = str_dup(target),
		.origin = url_origin(forge->api),
		.token_env = str_dup(forge->token_env),
	};
}

static void add_remote(struct gh_routes *routes, const struct forge_settings *settings,
		       const char *url)
{
	AUTO(forge_location) forge = { 0 };
	auto_free char *login = NULL;
	int port = 0;

	forge_locate(settings, url, &forge);
	if (forge.driver != &github_driver || !url_split_host(forge.host, &login, &port))
		return;
	auto_free char *graphql = github_graphql_url(forge.api);

	/* gh has one layout for github.com and its tenants, and another for Enterprise Server. */
	add(routes, &forge, login, "api.", "/graphql", graphql);
	add(routes, &forge, login, "api.", "", forge.api);
	add(routes, &forge, login, "", "/api/graphql", graphql);
	add(routes, &forge, login, "", "/api/v3", forge.api);
	if (str_eq(forge.api, "https://api.github.com"))
		add(routes, &forge, login, "uploads.", "", "https://uploads.github.com");
}

void gh_routes_find(const struct forge_context *context, struct gh_routes *routes)
{
	VEC_EACH(remote, context->remotes) {
		add_remote(routes, context->settings, remote->url);
		if (!str_eq(remote->url, remote->push_url))
			add_remote(routes, context->settings, remote->push_url);
	}
}

const struct gh_route *gh_routes_match(const struct gh_routes *routes, const char *authority,
				       const char *path, char **url)
{
	auto_free char *host = NULL;
	int port = 0;

	if (!url_split_host(authority, &host, &port))
		return NULL;
	VEC_EACH(route, routes) {
		const char *rest = str_after(path, route->prefix);

		/* Any other character would lengthen the target's last segment, or its host. */
		if (!route->origin || !str_eq(host, route->host) || !rest || !strchr("/?", *rest))
			continue;
		*url = str_format("%s%s", route->target, rest);
		return route;
	}
	return NULL;
}

void gh_routes_free(struct gh_routes *routes)
{
	VEC_EACH(route, routes) {
		free(route->login);
		free(route->host);
		free(route->prefix);
		free(route->target);
		free(route->origin);
		free(route->token_env);
	}
	VEC_FREE(routes);
}
