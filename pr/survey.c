#include "pr/survey.h"

#include <strings.h>

#include "base/str.h"
#include "pr/remote_url.h"
#include "pr/server.h"
#include "pr/unknown_forge.h"

bool forge_survey_add(struct forge_survey *survey, const char *remote, const char *url)
{
	const struct forge_context *context = survey->context;
	AUTO(forge_location) location = { 0 };

	forge_locate(context->settings, url, &location);
	if (!location.driver) {
		if (!survey->unknown_host) {
			survey->unknown_host = STEAL(location.host);
			survey->unknown_url = url;
		}
		return false;
	}
	struct forge_server *server =
		server_find(context->servers ? context->servers : &survey->own_servers,
			    location.driver, location.api, location.token_env);
	server->timeout_ms = context->timeout_ms;
	str_set(&server->cache_dir, context->cache_dir);
	VEC_EACH(repo, &survey->repos)
		if (repo->server == server && strcasecmp(repo->path, location.path) == 0)
			return true;
	*VEC_PUSH(&survey->repos) = (struct forge_repo){ .server = server,
							 .path = STEAL(location.path),
							 .remote = remote };
	return true;
}

void forge_survey_remotes(struct forge_survey *survey)
{
	/* Fetch URLs first, so that a repository is known by a remote that can fetch from it. */
	VEC_EACH(remote, survey->context->remotes)
		forge_survey_add(survey, remote->name, remote->url);
	VEC_EACH(remote, survey->context->remotes)
		if (!str_eq(remote->push_url, remote->url))
			forge_survey_add(survey, remote->name, remote->push_url);
}

struct forge_repos forge_survey_group(struct forge_repos *repos, size_t first)
{
	struct forge_repos group = { .items = repos->items + first, .len = 1 };
	const struct forge_server *server = group.items[0].server;

	for (size_t i = first + 1; i < repos->len; i++) {
		struct forge_repo other = repos->items[i];

		if (other.server->driver != server->driver ||
		    !str_eq(other.server->api, server->api))
			continue;
		repos->items[i] = group.items[group.len];
		group.items[group.len++] = other;
	}
	return group;
}

int forge_survey_identify(struct forge_repo *repo, struct error *err)
{
	if (repo->server->driver->identify(repo, err) < 0)
		return err_wrap(err, "cannot read %s (remote '%s')", repo->path, repo->remote);
	return 0;
}

char *forge_survey_explain_none(const struct forge_survey *survey, bool probe)
{
	if (!survey->unknown_host)
		return str_dup("no remote is on a forge: `sessions land NAME` merges a session "
			       "without one");
	return unknown_forge_advice(survey->context->settings, survey->unknown_host,
				    survey->unknown_url, probe);
}

void forge_survey_free(struct forge_survey *survey)
{
	VEC_EACH(repo, &survey->repos) {
		free(repo->path);
		free(repo->default_branch);
		free(repo->parent);
	}
	free(survey->repos.items);
	free(survey->unknown_host);
	forge_servers_free(&survey->own_servers);
}
