/* GitHub and GitHub Enterprise, over the REST API. */
#include "pr/github.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/url.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

static const char *public_host(const char *host)
{
	if (str_in(host, ARGV("github.com", "www.github.com", "ssh.github.com")))
		return "github.com";
	return str_ends(host, ".ghe.com") ? host : NULL;
}

static char *usual_api(const char *host)
{
	const char *known = public_host(host);

	return known ? str_format("https://api.%s", known) : str_format("https://%s/api/v3", host);
}

/* A list has no `merged` field, and gives merged pull requests the state "closed". */
static bool read_state(const cJSON *item, enum pr_state *state)
{
	const char *name = json_get_string(item, "state");
	const cJSON *merged_at = json_get(item, "merged_at");

	if (str_eq(name, "open"))
		*state = PR_OPEN;
	else if (str_eq(name, "closed") && cJSON_IsNull(merged_at))
		*state = PR_CLOSED;
	else if (str_eq(name, "closed") && str_or(cJSON_GetStringValue(merged_at), NULL))
		*state = PR_MERGED;
	else
		return false;
	return true;
}

static bool read_listed(const cJSON *item, struct github_pull *pull)
{
	const cJSON *head = json_get_object(item, "head");

	pull->url = json_get_string(item, "html_url");
	pull->sha = json_get_string(head, "sha");
	pull->branch = json_get_string(head, "ref");
	pull->base = json_get_string(json_get_object(item, "base"), "ref");
	pull->repo = json_get_string(json_get_object(head, "repo"), "full_name");
	pull->owner = json_get_string(json_get_object(head, "user"), "login");
	return json_get_int(item, "number", &pull->number) && pull->number > 0 &&
	       read_state(item, &pull->state) && pull->url && forge_is_commit_id(pull->sha) &&
	       pull->branch && (pull->repo || cJSON_IsNull(json_get(head, "repo")));
}

static bool owns(const char *owner, const char *path)
{
	size_t len = strlen(owner);

	return strncasecmp(path, owner, len) == 0 && path[len] == '/';
}

/* Filters are not trusted: GitHub ignores one that it does not understand. */
static bool is_ours(const struct forge_search *search, const struct github_pull *pull)
{
	bool same_commit = str_eq(pull->sha, search->query->tip);

	if (!same_commit && !strv_has(&search->query->branches, pull->branch))
		return false;
	/* A deleted fork has no name left to compare, but the commit itself is proof enough. */
	if (!pull->repo && same_commit)
		return true;
	VEC_EACH(head, search->heads)
		if (pull->repo ? strcasecmp(pull->repo, head->path) == 0
			       : pull->owner && owns(pull->owner, head->path))
			return true;
	return false;
}

static void describe(const struct forge_repo *repo, const struct github_pull *listed,
		     struct pull_request *pull)
{
	*pull = (struct pull_request){
		.number = listed->number,
		.state = listed->state,
		.url = str_dup(listed->url),
		.head = str_dup(listed->sha),
		.head_ref = str_format("refs/pull/%lld/head", (long long)listed->number),
		.remote = str_dup(repo->remote),
		.branch = str_dup(listed->branch),
		.base = str_dup(listed->base),
		.from_fork = !listed->repo || strcasecmp(listed->repo, repo->path) != 0,
	};
}

void github_consider(const struct forge_search *search, const struct github_pull *listed)
{
	struct pull_request pull;

	if (!is_ours(search, listed))
		return;
	describe(search->repo, listed, &pull);
	forge_query_add(search->query, &pull);
}

static int collect(const struct forge_search *search, const cJSON *list, struct error *err)
{
	for (const cJSON *item = list->child; item; item = item->next) {
		struct github_pull listed = { 0 };

		if (!read_listed(item, &listed))
			return forge_fail_malformed(search->repo, err);
		github_consider(search, &listed);
	}
	return 0;
}

static int find_by_branch(const struct forge_search *search, const char *owner, const char *branch,
			  struct error *err)
{
	auto_free char *encoded = url_encode(branch);
	auto_free char *path = str_format("/repos/%s/pulls?state=all&head=%s:%s&per_page=100",
					  search->repo->path, owner, encoded);
	AUTO(server_answer) answer = { 0 };

	if (server_get_list(search->repo->server, path, &answer, err) < 0)
		return -1;
	return collect(search, answer.json, err);
}

/* Whether a refusal only says that the commit is not there. 409 is an empty repository. */
static bool never_pushed(long status, const struct error *refusal)
{
	return status == STATUS_CONFLICT ||
	       (status == STATUS_UNPROCESSABLE && strcasestr(refusal->message, "no commit found"));
}

static int find_by_commit(const struct forge_search *search, struct error *err)
{
	auto_free char *tip = url_encode(search->query->tip);
	auto_free char *path =
		str_format("/repos/%s/commits/%s/pulls?per_page=100", search->repo->path, tip);
	AUTO(server_answer) answer = { 0 };

	if (server_get_list(search->repo->server, path, &answer, err) == 0)
		return collect(search, answer.json, err);
	if (!never_pushed(answer.status, err))
		return -1;
	error_free(err);
	return 0;
}

static int find(const struct forge_search *search, struct error *err)
{
	auto_strv owners = { 0 };

	VEC_EACH(head, search->heads)
		strv_add_owned(&owners, str_ndup(head->path, strcspn(head->path, "/")));
	strv_sort(&owners);
	VEC_EACH(owner, &owners)
		VEC_EACH(branch, &search->query->branches)
			if (find_by_branch(search, *owner, *branch, err) < 0)
				return -1;
	return search->query->tip ? find_by_commit(search, err) : 0;
}

static void lookup(const struct forge_repo *repo, const struct forge_repos *heads,
		   struct forge_query *queries, size_t count)
{
	forge_search_each(repo, heads, queries, count, find);
}

static int take_pull(const struct forge_repo *repo, const cJSON *item, struct pull_request *pull,
		     struct error *err)
{
	struct github_pull listed = { 0 };

	if (!read_listed(item, &listed))
		return forge_fail_malformed(repo, err);
	describe(repo, &listed, pull);
	return 0;
}

static int read_pull(const struct forge_repo *repo, int64_t number, struct pull_request *pull,
		     struct error *err)
{
	auto_free char *path = str_format("/repos/%s/pulls/%lld", repo->path, (long long)number);
	AUTO(server_answer) answer = { 0 };

	if (server_get(repo->server, path, &answer, err) < 0)
		return -1;
	return take_pull(repo, answer.json, pull, err);
}

static int create(const struct forge_repo *repo, const struct forge_repo *head,
		  const struct pr_proposal *proposal, struct pull_request *pull, struct error *err)
{
	auto_free char *path = str_format("/repos/%s/pulls", repo->path);
	auto_free char *owner = str_ndup(head->path, strcspn(head->path, "/"));
	auto_free char *label = str_format("%s:%s", owner, proposal->branch);
	auto_json cJSON *body = json_object();
	AUTO(server_answer) answer = { 0 };

	json_add_string(body, "title", proposal->title);
	json_add_string(body, "body", str_or(proposal->body, ""));
	json_add_string(body, "head", label);
	json_add_string(body, "base", proposal->base);
	json_add_bool(body, "draft", proposal->draft);
	/* The owner does not tell an organisation's fork from its own original. */
	if (owns(owner, repo->path) && !str_eq(head->path, repo->path))
		json_add_string(body, "head_repo", head->path);
	if (server_post(repo->server, path, body, &answer, err) < 0)
		return -1;
	return take_pull(repo, answer.json, pull, err);
}

static const char *const headers[] = {
	"Accept: application/vnd.github+json",
	"X-GitHub-Api-Version: 2022-11-28",
	NULL,
};

const struct forge_driver github_driver = {
	.name = "github",
	.headers = headers,
	.token_header = "Authorization: Bearer ",
	.probe_path = "/meta",
	.public_host = public_host,
	.usual_api = usual_api,
	.find_token = token_for_github,
	.identify = forge_identify_by_name,
	.lookup = lookup,
	.lookup_batch = github_lookup_batch,
	.read = read_pull,
	.create = create,
	.read_feedback = github_read_feedback,
	.author_access = feedback_collaborator_access,
};
