#include "pr/forge.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/text.h"
#include "pr/server.h"
#include "pr/survey.h"

static const struct forge_driver *const drivers[] = {
	[FORGE_GITHUB] = &github_driver,
	[FORGE_GITLAB] = &gitlab_driver,
	[FORGE_GITEA] = &gitea_driver,
};

const struct forge_driver *forge_driver(enum forge_type type)
{
	return (size_t)type < ARRAY_LEN(drivers) ? drivers[type] : NULL;
}

const char *forge_type_name(enum forge_type type)
{
	return drivers[type]->name;
}

int forge_type_parse(const char *name, enum forge_type *type, struct error *err)
{
	auto_strv names = { 0 };

	if (strcasecmp(name, "forgejo") == 0)
		name = drivers[FORGE_GITEA]->name;
	for (enum forge_type each = 0; forge_driver(each); each++) {
		if (strcasecmp(name, drivers[each]->name) == 0) {
			*type = each;
			return 0;
		}
		strv_format(&names, "\"%s\"", drivers[each]->name);
	}
	auto_free char *shown = text_printable(name);
	auto_free char *known = strv_join(&names, ", ");
	return err_set(err, "'%s' is not a supported type of forge: use %s or \"forgejo\"", shown,
		       known);
}

static void forget_found(struct forge_query *query)
{
	VEC_EACH(pull, &query->found)
		pull_request_free(pull);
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

void forge_query_add(struct forge_query *query, struct pull_request *pull)
{
	str_take(&pull->url, text_printable(pull->url));
	/* Seen twice, it may have changed in between. Only "open" is safe to act on if stale. */
	VEC_EACH(known, &query->found) {
		if (known->number != pull->number || !str_eq(known->url, pull->url))
			continue;
		if (pull->state == PR_OPEN)
			known->state = PR_OPEN;
		pull_request_free(pull);
		return;
	}
	*VEC_PUSH(&query->found) = *pull;
	*pull = (struct pull_request){ 0 };
}

/* Any of them could hold an open pull request, so one that cannot be read spoils every answer. */
static int ask_forge(const struct forge_repos *repos, struct forge_query *queries, size_t count,
		     struct error *err)
{
	const struct forge_driver *driver = repos->items[0].server->driver;

	if (driver->lookup_batch && driver->lookup_batch(repos, queries, count))
		return 0;
	VEC_EACH(repo, repos)
		if (forge_survey_identify(repo, err) < 0)
			return -1;
	VEC_EACH(repo, repos)
		if (!repo->pulls_off)
			driver->lookup(repo, repos, queries, count);
	return 0;
}

/* Forge by forge, since the same name on another forge is someone else's repository. */
static void ask(struct forge_repos *repos, struct forge_query *queries, size_t count)
{
	auto_error err = { 0 };

	for (size_t done = 0; done < repos->len && !err.message;) {
		struct forge_repos group = forge_survey_group(repos, done);

		done += group.len;
		ask_forge(&group, queries, count, &err);
	}
	for (size_t i = 0; i < count; i++) {
		if (err.message)
			forge_query_fail(&queries[i], &err);
		if (queries[i].detail)
			forget_found(&queries[i]);
		else
			queries[i].outcome = FORGE_ANSWERED;
	}
}

void forge_warm_up(const struct forge_context *context)
{
	AUTO(forge_survey) survey = { .context = context };

	forge_survey_remotes(&survey);
	VEC_EACH(repo, &survey.repos) {
		server_has_token(repo->server);
		http_client_warm_up(&repo->server->client);
	}
}

void forge_lookup(const struct forge_context *context, struct forge_query *queries, size_t count)
{
	AUTO(forge_survey) survey = { .context = context };

	if (!count)
		return;
	forge_survey_remotes(&survey);
	for (size_t i = 0; i < count; i++) {
		bool none = !survey.repos.len;

		forget_found(&queries[i]);
		queries[i].outcome = none ? FORGE_NONE : FORGE_UNKNOWN;
		str_take(&queries[i].detail,
			 none ? forge_survey_explain_none(&survey, false) : NULL);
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

void pull_request_free(struct pull_request *pull)
{
	free(pull->url);
	free(pull->head);
	free(pull->head_ref);
	free(pull->remote);
	free(pull->branch);
	free(pull->base);
	*pull = (struct pull_request){ 0 };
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
	VEC_FREE(remotes);
}

void forge_settings_free(struct forge_settings *settings)
{
	VEC_EACH(setting, settings) {
		free(setting->host);
		free(setting->api);
		free(setting->token_env);
	}
	VEC_FREE(settings);
}
