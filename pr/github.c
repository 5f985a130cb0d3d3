/* GitHub and GitHub Enterprise, over the REST API. */
#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/text.h"
#include "base/url.h"
#include "pr/server.h"

enum {
	STATUS_NOT_FOUND = 404,
	STATUS_EMPTY_REPOSITORY = 409,
	STATUS_UNPROCESSABLE = 422,
	SHA1_DIGITS = 40,
	SHA256_DIGITS = 64,
};

/* One query, put to one repository. */
struct search {
	const struct forge_repo *repo;
	const struct forge_repos *heads;
	struct forge_query *query;
};

/* The fields of a listed pull request that matter here. Borrowed from the reply. */
struct listed {
	int64_t number;
	enum pr_state state;
	const char *url;
	const char *sha;
	const char *branch;
	const char *repo;  /* NULL for a deleted fork */
	const char *owner; /* may be NULL too, then */
};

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

/* The length of the name at `text`, or 0 if it could change the meaning of a URL's path. */
static size_t name_length(const char *text)
{
	size_t len =
		strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._");

	return len <= 2 && strspn(text, ".") == len ? 0 : len;
}

static bool is_repo_path(const char *path)
{
	size_t owner = path ? name_length(path) : 0;
	size_t name = owner && path[owner] == '/' ? name_length(path + owner + 1) : 0;

	return name && !path[owner + 1 + name];
}

static bool is_commit_id(const char *text)
{
	size_t len = text ? strspn(text, "0123456789abcdef") : 0;

	return (len == SHA1_DIGITS || len == SHA256_DIGITS) && !text[len];
}

/* After a transfer the old name still redirects, but as a `head` filter it would match nothing. */
static int identify(struct forge_repo *repo, struct error *err)
{
	auto_free char *path = str_format("/repos/%s", repo->path);
	AUTO(server_answer) answer = { 0 };

	if (!is_repo_path(repo->path))
		return err_set(err, "its URL does not end in OWNER/NAME");
	if (server_get(repo->server, path, &answer, err) < 0) {
		auto_free char *remote = text_shell_word(repo->remote);

		if (answer.status == STATUS_NOT_FOUND)
			error_append(err, "if the repository is gone, run `git remote remove %s`",
				     remote);
		return -1;
	}
	const char *current = json_get_string(answer.json, "full_name");
	if (!is_repo_path(current))
		return err_set(err, "%s sent a malformed reply: the repository has no name",
			       repo->server->origin);
	str_set(&repo->path, current);
	return 0;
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

static bool read_listed(const cJSON *item, struct listed *pull)
{
	const cJSON *head = json_get_object(item, "head");

	pull->url = json_get_string(item, "html_url");
	pull->sha = json_get_string(head, "sha");
	pull->branch = json_get_string(head, "ref");
	pull->repo = json_get_string(json_get_object(head, "repo"), "full_name");
	pull->owner = json_get_string(json_get_object(head, "user"), "login");
	return json_get_int(item, "number", &pull->number) && pull->number > 0 &&
	       read_state(item, &pull->state) && pull->url && is_commit_id(pull->sha) &&
	       pull->branch && (pull->repo || cJSON_IsNull(json_get(head, "repo")));
}

static bool owns(const char *owner, const char *path)
{
	size_t len = strlen(owner);

	return strncasecmp(path, owner, len) == 0 && path[len] == '/';
}

/* Filters are not trusted: GitHub ignores one that it does not understand. */
static bool is_ours(const struct search *search, const struct listed *pull)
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

static void add_found(const struct search *search, const struct listed *pull)
{
	struct pull_requests *found = &search->query->found;
	auto_free char *url = text_printable(pull->url);

	/* Seen twice, it may have changed in between. Only "open" is safe to act on if stale. */
	VEC_EACH(known, found) {
		if (known->number != pull->number || !str_eq(known->url, url))
			continue;
		if (pull->state == PR_OPEN)
			known->state = PR_OPEN;
		return;
	}
	*VEC_PUSH(found) = (struct pull_request){
		.number = pull->number,
		.state = pull->state,
		.url = STEAL(url),
		.head = str_dup(pull->sha),
		.head_ref = str_format("refs/pull/%lld/head", (long long)pull->number),
		.remote = str_dup(search->repo->remote),
	};
}

static int collect(const struct search *search, const cJSON *list, struct error *err)
{
	for (const cJSON *item = list->child; item; item = item->next) {
		struct listed pull = { 0 };

		if (!read_listed(item, &pull))
			return err_set(err,
				       "%s sent a malformed reply: a pull request lacks a valid "
				       "number, state or head",
				       search->repo->server->origin);
		if (is_ours(search, &pull))
			add_found(search, &pull);
	}
	return 0;
}

static int find_by_branch(const struct search *search, const char *owner, const char *branch,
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

/* Whether a refusal only says that the commit is not there. 422 has other meanings too. */
static bool never_pushed(long status, const struct error *refusal)
{
	return status == STATUS_EMPTY_REPOSITORY ||
	       (status == STATUS_UNPROCESSABLE && strcasestr(refusal->message, "no commit found"));
}

static int find_by_commit(const struct search *search, struct error *err)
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

static int find(const struct search *search, struct error *err)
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
	for (struct forge_query *query = queries; query < queries + count; query++) {
		const struct search search = { repo, heads, query };
		auto_error err = { 0 };

		if (query->detail || find(&search, &err) == 0)
			continue;
		error_prepend(&err, "cannot list the pull requests of %s", repo->path);
		forge_query_fail(query, &err);
	}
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
	.public_host = public_host,
	.usual_api = usual_api,
	.find_token = token_for_github,
	.identify = identify,
	.lookup = lookup,
};
