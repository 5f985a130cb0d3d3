/*
 * Many sessions in one GraphQL request. Repository R has the alias rR. Within it, query Q has qQbB
 * for its branch B and qQtip for its commit, each with a variable of the same name, so that no name
 * is ever part of the query's text.
 */
#include <string.h>

#include "base/str.h"
#include "pr/github.h"
#include "pr/server.h"

enum {
	QUERIES_PER_REQUEST = 50,
	PAGE_SIZE = 20,
};

static const char fragment[] =
	"fragment Pulls on PullRequestConnection { pageInfo { hasNextPage } nodes { number state "
	"url headRefOid headRefName baseRefName headRepository { nameWithOwner } "
	"headRepositoryOwner { login } } }";

struct batch {
	const struct forge_repos *repos;
	struct forge_server *server;
	struct forge_query *queries;
	size_t count;
};

struct document {
	struct buf declarations;
	cJSON *variables; /* borrowed */
};

static void declare(struct document *document, const char *name, const char *type,
		    const char *value)
{
	buf_format(&document->declarations, "$%s: %s! ", name, type);
	json_add_string(document->variables, name, value);
}

static void write_query(struct document *document, size_t index, const struct forge_query *query,
			struct buf *fields)
{
	auto_free char *tip = str_format("q%zutip", index);

	for (size_t i = 0; i < query->branches.len; i++) {
		auto_free char *name = str_format("q%zub%zu", index, i);

		declare(document, name, "String", query->branches.items[i]);
		buf_format(fields, "%s: pullRequests(headRefName: $%s, first: %d) { ...Pulls } ",
			   name, name, PAGE_SIZE);
	}
	if (!query->tip)
		return;
	declare(document, tip, "GitObjectID", query->tip);
	buf_format(fields,
		   "%s: object(oid: $%s) { ... on Commit { associatedPullRequests(first: %d) "
		   "{ ...Pulls } } } ",
		   tip, tip, PAGE_SIZE);
}

static void write_repo(struct document *document, size_t index, const char *path,
		       const char *fields, struct buf *text)
{
	auto_free char *owner_variable = str_format("owner%zu", index);
	auto_free char *name_variable = str_format("name%zu", index);
	auto_free char *owner = str_ndup(path, strcspn(path, "/"));

	declare(document, owner_variable, "String", owner);
	declare(document, name_variable, "String", path + strlen(owner) + 1);
	buf_format(text, "r%zu: repository(owner: $%s, name: $%s) { nameWithOwner %s} ", index,
		   owner_variable, name_variable, fields);
}

static cJSON *write_request(const struct batch *batch)
{
	cJSON *request = json_object();
	struct document document = { .variables = json_add_object(request, "variables") };
	auto_buf fields = { 0 };
	auto_buf repos = { 0 };

	for (size_t i = 0; i < batch->count; i++)
		write_query(&document, i, &batch->queries[i], &fields);
	for (size_t i = 0; i < batch->repos->len; i++)
		write_repo(&document, i, batch->repos->items[i].path, buf_str(&fields), &repos);
	/* A fragment that nothing uses is an error. */
	auto_free char *text = str_format("query(%s) { %s} %s", buf_str(&document.declarations),
					  buf_str(&repos), fields.len ? fragment : "");
	json_add_string(request, "query", text);
	buf_free(&document.declarations);
	return request;
}

/* The number in the alias at `depth` of an error's path, or `limit` if there is none below it. */
static size_t alias_index(const cJSON *error, int depth, const char *prefix, size_t limit)
{
	const cJSON *step = cJSON_GetArrayItem(json_get_array(error, "path"), depth);
	const char *digits = str_after(str_or(cJSON_GetStringValue(step), ""), prefix);
	char *end = NULL;
	size_t index = digits ? strtoul(digits, &end, 10) : limit;

	return end != digits && index < limit ? index : limit;
}

/* Only a refusal makes it worth a request for the repository's record, and one is enough. */
static bool has_pulls_off(struct forge_repo *repo)
{
	if (!repo->default_branch)
		forge_identify_by_name(repo, NULL);
	return repo->pulls_off;
}

/* Errors come with status 200. One that names a query spoils that; any other spoils them all. */
static int take_error(const struct batch *batch, const cJSON *error, struct error *err)
{
	struct forge_server *server = batch->server;
	const char *type = str_or(json_get_string(error, "type"), "");
	auto_free char *message = token_redact(
		&server->token, str_or(json_get_string(error, "message"), "no reason given"));
	size_t repo = alias_index(error, 0, "r", batch->repos->len);
	size_t query = alias_index(error, 1, "q", batch->count);

	error_set(err, ERROR_FAILURE, "%s answered with an error (%.*s)", server->origin,
		  SERVER_MAX_QUOTED, message);
	if (str_starts(type, "RATE_LIMIT")) {
		error_append(err, "try again when the rate limit has ended");
		str_set(&server->outage, err->message);
		return -1;
	}
	if (str_in(type, ARGV("NOT_FOUND", "FORBIDDEN")) && query < batch->count &&
	    repo < batch->repos->len && has_pulls_off(&batch->repos->items[repo])) {
		error_free(err);
		return 0;
	}
	if (query < batch->count) {
		forge_query_fail(&batch->queries[query], err);
		error_free(err);
		return 0;
	}
	error_append(err, "check that the token from %s has access to pull requests",
		     server->token.source);
	if (repo == batch->repos->len)
		return -1;
	const struct forge_repo *unread = &batch->repos->items[repo];
	error_prepend(err, "cannot read %s (remote '%s')", unread->path, unread->remote);
	return str_eq(type, "NOT_FOUND") ? forge_hint_gone(unread, err) : -1;
}

static bool read_node(const cJSON *node, struct github_pull *pull)
{
	static const char *const states[] = {
		[PR_OPEN] = "OPEN", [PR_CLOSED] = "CLOSED", [PR_MERGED] = "MERGED"
	};

	for (enum pr_state state = PR_OPEN; state <= PR_MERGED; state++)
		if (str_eq(json_get_string(node, "state"), states[state]))
			pull->state = state;
	pull->url = json_get_string(node, "url");
	pull->sha = json_get_string(node, "headRefOid");
	pull->branch = json_get_string(node, "headRefName");
	pull->base = json_get_string(node, "baseRefName");
	pull->repo = json_get_string(json_get_object(node, "headRepository"), "nameWithOwner");
	pull->owner = json_get_string(json_get_object(node, "headRepositoryOwner"), "login");
	return json_get_int(node, "number", &pull->number) && pull->number > 0 && pull->state &&
	       pull->url && forge_is_commit_id(pull->sha) && pull->branch &&
	       (pull->repo || cJSON_IsNull(json_get(node, "headRepository")));
}

/* Sets *more if the connection has another page. False if it is malformed. */
static bool read_connection(const struct forge_search *search, const cJSON *connection, bool *more)
{
	const cJSON *nodes = json_get_array(connection, "nodes");
	bool next = false;

	if (!nodes || !json_get_bool(json_get_object(connection, "pageInfo"), "hasNextPage", &next))
		return false;
	*more |= next;
	for (const cJSON *node = nodes->child; node; node = node->next) {
		struct github_pull pull = { 0 };

		if (!read_node(node, &pull))
			return false;
		github_consider(search, &pull);
	}
	return true;
}

static bool read_query(const struct forge_search *search, const cJSON *repo, size_t index,
		       bool *more)
{
	auto_free char *tip = str_format("q%zutip", index);
	const cJSON *commit = json_get(repo, tip);

	for (size_t i = 0; i < search->query->branches.len; i++) {
		auto_free char *alias = str_format("q%zub%zu", index, i);

		if (!read_connection(search, json_get(repo, alias), more))
			return false;
	}
	/* A commit that was never pushed is null. */
	return !search->query->tip || cJSON_IsNull(commit) ||
	       read_connection(search, json_get(commit, "associatedPullRequests"), more);
}

static const cJSON *repo_data(const cJSON *reply, size_t index)
{
	auto_free char *alias = str_format("r%zu", index);

	return json_get_object(json_get_object(reply, "data"), alias);
}

static void read_repo(const struct batch *batch, const struct forge_repo *repo, const cJSON *data)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct forge_search search = { repo, batch->repos, &batch->queries[i] };
		auto_error err = { 0 };
		bool more = false;

		if (search.query->detail || repo->pulls_off)
			continue;
		if (!read_query(&search, data, i, &more)) {
			forge_fail_malformed(repo, &err);
			forge_query_fail(search.query, &err);
		} else if (more) {
			/* A name that many forks use. REST can leave out those of other owners. */
			github_driver.lookup(repo, batch->repos, search.query, 1);
		}
	}
}

static int read_reply(const struct batch *batch, const cJSON *reply, struct error *err)
{
	const cJSON *errors = json_get(reply, "errors");

	for (const cJSON *error = errors ? errors->child : NULL; error; error = error->next)
		if (take_error(batch, error, err) < 0)
			return -1;
	/* All the current names first: a pull request in one repository names another. */
	for (size_t i = 0; i < batch->repos->len; i++) {
		const char *current = json_get_string(repo_data(reply, i), "nameWithOwner");

		if (!forge_is_repo_path(current))
			return err_set(err, "%s sent a malformed reply: the repository has no name",
				       batch->server->origin);
		str_set(&batch->repos->items[i].path, current);
	}
	for (size_t i = 0; i < batch->repos->len; i++)
		read_repo(batch, &batch->repos->items[i], repo_data(reply, i));
	return 0;
}

char *github_graphql_url(const char *api)
{
	size_t len = strlen(api) - (str_ends(api, "/api/v3") ? strlen("/v3") : 0);

	return str_format("%.*s/graphql", (int)len, api);
}

static void ask(const struct batch *batch)
{
	auto_free char *url = github_graphql_url(batch->server->api);
	auto_json cJSON *request = write_request(batch);
	AUTO(server_answer) answer = { 0 };
	auto_error err = { 0 };

	if (server_query(batch->server, url, request, &answer, &err) == 0 &&
	    read_reply(batch, answer.json, &err) == 0)
		return;
	for (size_t i = 0; i < batch->count; i++)
		forge_query_fail(&batch->queries[i], &err);
}

bool github_lookup_batch(const struct forge_repos *repos, struct forge_query *queries, size_t count)
{
	struct forge_server *server = repos->items[0].server;

	VEC_EACH(repo, repos)
		if (repo->server != server || !forge_is_repo_path(repo->path))
			return false;
	if (!server_has_token(server))
		return false;
	for (size_t done = 0; done < count; done += QUERIES_PER_REQUEST) {
		size_t left = count - done;

		ask(&(struct batch){ repos, server, queries + done,
				     left < QUERIES_PER_REQUEST ? left : QUERIES_PER_REQUEST });
	}
	return true;
}
