#include "pr/forge.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/text.h"
#include "pr/locate.h"
#include "pr/server.h"

static const struct forge_driver *const drivers[] = {
	[FORGE_GITHUB] = &github_driver,
};

/* What a repository's remotes point at. */
struct survey {
	const struct forge_context *context;
	struct forge_servers *servers;
	struct forge_repos repos;
	char *unknown_host; /* the first that is on no known forge */
};

const struct forge_driver *forge_driver(enum forge_type type)
{
	return (size_t)type < ARRAY_LEN(drivers) ? drivers[type] : NULL;
}

int forge_type_parse(const char *name, enum forge_type *type, struct error *err)
{
	auto_strv names = { 0 };

	for (enum forge_type each = 0; forge_driver(each); each++) {
		if (strcasecmp(name, drivers[each]->name) == 0) {
			*type = each;
			return 0;
		}
		strv_format(&names, "\"%s\"", drivers[each]->name);
	}
	auto_free char *shown = text_printable(name);
	auto_free char *known = strv_join(&names, " or ");
	return err_set(err, "'%s' is not a supported type of forge: use %s", shown, known);
}

static void add_repo(struct survey *survey, const char *remote, const char *url)
{
	AUTO(forge_location) location = { 0 };

	forge_locate(survey->context->settings, url, &location);
	if (!location.driver) {
		if (!survey->unknown_host)
			survey->unknown_host = STEAL(location.host);
		return;
	}
	struct forge_server *server =
		server_find(survey->servers, location.driver, location.api, location.token_env);
	server->timeout_ms = survey->context->timeout_ms;
	VEC_EACH(repo, &survey->repos)
		if (repo->server == server && strcasecmp(repo->path, location.path) == 0)
			return;
	*VEC_PUSH(&survey->repos) = (struct forge_repo){ server, STEAL(location.path), remote };
}

static void survey_remotes(struct survey *survey)
{
	/* Fetch URLs first, so that a repository is known by a remote that can fetch from it. */
	VEC_EACH(remote, survey->context->remotes)
		add_repo(survey, remote->name, remote->url);
	VEC_EACH(remote, survey->context->remotes)
		if (!str_eq(remote->push_url, remote->url))
			add_repo(survey, remote->name, remote->push_url);
}

static void survey_free(struct survey *survey)
{
	VEC_EACH(repo, &survey->repos)
		free(repo->path);
	free(survey->repos.items);
	free(survey->unknown_host);
}

static void forget_found(struct forge_query *query)
{
	VEC_EACH(pull, &query->found) {
		free(pull->url);
		free(pull->head);
		free(pull->head_ref);
		free(pull->remote);
	}
	free(query->found.items);
	query->found = (struct pull_requests){ 0 };
}

void forge_query_fail(struct forge_query *query, const struct error *cause)
{
	auto_strv lines = { 0 };
	auto_buf joined = { 0 };

	if (query->detail)
		return;
	strv_split(&lines, cause->message, '\n');
	VEC_EACH(line, &lines)
		buf_format(&joined, "%s%s", joined.len ? "; " : "", str_trim(*line));
	query->detail = text_printable(buf_str(&joined));
	forget_found(query);
}

/* Any of them could hold an open pull request, so one that cannot be read spoils every answer. */
static int identify_repos(const struct forge_repos *repos, struct error *err)
{
	VEC_EACH(repo, repos)
		if (repo->server->driver->identify(repo, err) < 0)
			return err_wrap(err, "cannot read %s (remote '%s')", repo->path,
					repo->remote);
	return 0;
}

static void ask_repo(const struct forge_repo *repo, const struct forge_repos *all,
		     struct forge_query *queries, size_t count)
{
	struct forge_repos heads = { 0 };

	/* The same name on another forge is someone else's repository. */
	VEC_EACH(other, all)
		if (str_eq(other->server->api, repo->server->api))
			*VEC_PUSH(&heads) = *other;
	repo->server->driver->lookup(repo, &heads, queries, count);
	free(heads.items);
}

static void ask(const struct forge_repos *repos, struct forge_query *queries, size_t count)
{
	auto_error err = { 0 };

	if (identify_repos(repos, &err) < 0) {
		for (size_t i = 0; i < count; i++)
			forge_query_fail(&queries[i], &err);
		return;
	}
	VEC_EACH(repo, repos)
		ask_repo(repo, repos, queries, count);
	for (size_t i = 0; i < count; i++)
		if (!queries[i].detail)
			queries[i].outcome = FORGE_ANSWERED;
}

static char *explain_no_forge(const char *host)
{
	if (!host)
		return str_dup(
			"no remote is on a forge: add one with `git remote add`, and name its "
			"host under \"forges\" in the settings unless it is github.com");
	return str_format("%s is not a known forge: if it is GitHub Enterprise, add "
			  "\"forges\": {\"%s\": {\"type\": \"github\"}} to the settings",
			  host, host);
}

void forge_lookup(const struct forge_context *context, struct forge_query *queries, size_t count)
{
	AUTO(forge_servers) own = { 0 };
	AUTO(survey)
	survey = { .context = context, .servers = context->servers ? context->servers : &own };

	if (!count)
		return;
	survey_remotes(&survey);
	for (size_t i = 0; i < count; i++) {
		bool none = !survey.repos.len;

		forget_found(&queries[i]);
		queries[i].outcome = none ? FORGE_NONE : FORGE_UNKNOWN;
		str_take(&queries[i].detail, none ? explain_no_forge(survey.unknown_host) : NULL);
	}
	if (survey.repos.len)
		ask(&survey.repos, queries, count);
}

const char *pr_state_name(enum pr_state state)
{
	switch (state) {
	case PR_OPEN:
		return "open";
	case PR_CLOSED:
		return "closed";
	case PR_MERGED:
		return "merged";
	}
	return "unknown";
}

void forge_query_free(struct forge_query *query)
{
	forget_found(query);
	strv_free(&query->branches);
	free(query->tip);
	free(query->detail);
	*query = (struct forge_query){ 0 };
}

void forge_remotes_free(struct forge_remotes *remotes)
{
	VEC_EACH(remote, remotes) {
		free(remote->name);
		free(remote->url);
		free(remote->push_url);
	}
	free(remotes->items);
	*remotes = (struct forge_remotes){ 0 };
}

void forge_settings_free(struct forge_settings *settings)
{
	VEC_EACH(setting, settings) {
		free(setting->host);
		free(setting->api);
		free(setting->token_env);
	}
	free(settings->items);
	*settings = (struct forge_settings){ 0 };
}
