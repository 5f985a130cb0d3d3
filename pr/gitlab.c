/* GitLab, over the REST API. A repository is a project, and a pull request a merge request. */
#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "base/url.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

enum {
	DELETED_PROJECT = 0, /* in place of an id */
};

static const char *public_host(const char *host)
{
	return str_in(host, ARGV("gitlab.com", "www.gitlab.com", "altssh.gitlab.com"))
		       ? "gitlab.com"
		       : NULL;
}

static char *usual_api(const char *host)
{
	return str_format("https://%s/api/v4", host);
}

/* An instance below https://HOST/PREFIX has that prefix in its web remotes too. */
static const char *project_path(const struct forge_repo *repo)
{
	const char *api = strchr(strstr(repo->server->api, "://") + strlen("://"), '/');

	if (!api || !str_ends(api + 1, "/api/v4"))
		return repo->path;
	auto_free char *prefix = str_ndup(api + 1, strlen(api + 1) - strlen("api/v4"));
	const char *rest = str_after(repo->path, prefix);
	return rest && strchr(rest, '/') ? rest : repo->path;
}

/* From here on the project goes by its id, which a rename does not change. */
static int identify(struct forge_repo *repo, struct error *err)
{
	auto_free char *encoded = url_encode(project_path(repo));
	auto_free char *path = str_format("/projects/%s", encoded);
	AUTO(server_answer) answer = { 0 };

	/* A bare number would be taken for the id of some other project. */
	if (!strchr(repo->path, '/'))
		return err_set(err, "its URL does not end in GROUP/NAME");
	if (server_get(repo->server, path, &answer, err) < 0)
		return answer.status == STATUS_NOT_FOUND ? forge_hint_gone(repo, err) : -1;
	const char *current = json_get_string(answer.json, "path_with_namespace");
	if (!current || !json_get_int(answer.json, "id", &repo->id) || repo->id <= 0)
		return err_set(err, "%s sent a malformed reply: the project has no name or no id",
			       repo->server->origin);
	str_take(&repo->path, text_printable(current));
	str_set(&repo->default_branch, json_get_string(answer.json, "default_branch"));
	/* Not `merge_requests_enabled`, which is also false if they are only hidden from us. */
	repo->pulls_off =
		str_eq(json_get_string(answer.json, "merge_requests_access_level"), "disabled");
	if (!cJSON_IsTrue(json_get(answer.json, "mr_default_target_self")))
		str_set(&repo->parent,
			json_get_string(json_get_object(answer.json, "forked_from_project"),
					"path_with_namespace"));
	return 0;
}

static bool read_state(const char *name, enum pr_state *state)
{
	/* It is locked while it is being merged, which may yet fail. */
	if (str_eq(name, "opened") || str_eq(name, "locked"))
		*state = PR_OPEN;
	else if (str_eq(name, "closed"))
		*state = PR_CLOSED;
	else if (str_eq(name, "merged"))
		*state = PR_MERGED;
	else
		return false;
	return true;
}

/* *source is the id of the project that its branch is in. */
static int read_request(const struct forge_repo *repo, const cJSON *item, struct pull_request *pull,
			int64_t *source, struct error *err)
{
	*source = DELETED_PROJECT;
	pull->url = str_dup(json_get_string(item, "web_url"));
	pull->head = str_dup(json_get_string(item, "sha"));
	pull->branch = str_dup(json_get_string(item, "source_branch"));
	pull->base = str_dup(json_get_string(item, "target_branch"));
	/* There is no commit to name until GitLab has worked out the changes. */
	pull->ask_remote = cJSON_IsNull(json_get(item, "sha"));
	if (!json_get_int(item, "iid", &pull->number) || pull->number <= 0 || !pull->url ||
	    !pull->branch || !read_state(json_get_string(item, "state"), &pull->state) ||
	    !(pull->ask_remote || forge_is_commit_id(pull->head)) ||
	    !(json_get_int(item, "source_project_id", source) ||
	      cJSON_IsNull(json_get(item, "source_project_id"))))
		return forge_fail_malformed(repo, err);
	pull->head_ref = str_format("refs/merge-requests/%lld/head", (long long)pull->number);
	pull->remote = str_dup(repo->remote);
	pull->from_fork = *source != repo->id;
	return 0;
}

static bool is_ours(const struct forge_search *search, const struct pull_request *pull,
		    int64_t source)
{
	bool same_commit = pull->head && str_eq(pull->head, search->query->tip);

	if (!same_commit && !strv_has(&search->query->branches, pull->branch))
		return false;
	VEC_EACH(head, search->heads)
		if (head->id == source)
			return true;
	return source == DELETED_PROJECT && same_commit;
}

static int collect(const struct forge_search *search, const cJSON *list, struct error *err)
{
	for (const cJSON *item = list->child; item; item = item->next) {
		AUTO(pull_request) pull = { 0 };
		int64_t source = 0;
		int64_t target = 0;

		if (!json_get_int(item, "target_project_id", &target))
			return forge_fail_malformed(search->repo, err);
		if (read_request(search->repo, item, &pull, &source, err) < 0)
			return -1;
		/* Its number, and so its ref, mean something only in its target project. */
		if (target == search->repo->id && is_ours(search, &pull, source))
			forge_query_add(search->query, &pull);
	}
	return 0;
}

static int find_by_branch(const struct forge_search *search, const char *branch, struct error *err)
{
	auto_free char *encoded = url_encode(branch);
	auto_free char *path =
		str_format("/projects/%lld/merge_requests?source_branch=%s&state=all&per_page=100",
			   (long long)search->repo->id, encoded);
	AUTO(server_answer) answer = { 0 };

	if (server_get_list(search->repo->server, path, &answer, err) < 0)
		return -1;
	return collect(search, answer.json, err);
}

static int find_by_commit(const struct forge_search *search, struct error *err)
{
	auto_free char *tip = url_encode(search->query->tip);
	auto_free char *path =
		str_format("/projects/%lld/repository/commits/%s/merge_requests?per_page=100",
			   (long long)search->repo->id, tip);
	AUTO(server_answer) answer = { 0 };

	if (server_get_list(search->repo->server, path, &answer, err) == 0)
		return collect(search, answer.json, err);
	/* Only this 404 says that the commit was never pushed. */
	if (answer.status != STATUS_NOT_FOUND || !strcasestr(err->message, "commit not found"))
		return -1;
	error_free(err);
	return 0;
}

static int find(const struct forge_search *search, struct error *err)
{
	VEC_EACH(branch, &search->query->branches)
		if (find_by_branch(search, *branch, err) < 0)
			return -1;
	return search->query->tip ? find_by_commit(search, err) : 0;
}

static void lookup(const struct forge_repo *repo, const struct forge_repos *heads,
		   struct forge_query *queries, size_t count)
{
	forge_search_each(repo, heads, queries, count, find);
}

static int read_pull(const struct forge_repo *repo, int64_t number, struct pull_request *pull,
		     struct error *err)
{
	auto_free char *path = str_format("/projects/%lld/merge_requests/%lld", (long long)repo->id,
					  (long long)number);
	AUTO(server_answer) answer = { 0 };
	int64_t source = 0;

	if (server_get(repo->server, path, &answer, err) < 0)
		return -1;
	return read_request(repo, answer.json, pull, &source, err);
}

static bool is_quick_action(const char *line)
{
	return *line == '/' && line[1 + strcspn(line + 1, "/ \t\n")] != '/';
}

/* GitLab would carry out a line such as "/merge" as the user, and an agent may have written it. */
static char *as_plain_text(const char *description)
{
	auto_buf out = { 0 };
	bool line_start = true;

	for (const char *at = description; *at; at++) {
		/* It drops these before it looks for commands. */
		if (*at == '\r')
			continue;
		if (line_start && is_quick_action(at))
			buf_add_str(&out, "\\");
		buf_add(&out, at, 1);
		line_start = *at == '\n';
	}
	return buf_steal(&out);
}

/* The request goes to the project that has the branch, and the result belongs to the other. */
static int create(const struct forge_repo *repo, const struct forge_repo *head,
		  const struct pr_proposal *proposal, struct pull_request *pull, struct error *err)
{
	auto_free char *path = str_format("/projects/%lld/merge_requests", (long long)head->id);
	auto_free char *title =
		str_format("%s%s", proposal->draft ? "Draft: " : "", proposal->title);
	auto_free char *description = as_plain_text(str_or(proposal->body, ""));
	auto_json cJSON *body = json_object();
	AUTO(server_answer) answer = { 0 };
	int64_t source = 0;

	json_add_string(body, "title", title);
	json_add_string(body, "description", description);
	json_add_string(body, "source_branch", proposal->branch);
	json_add_string(body, "target_branch", proposal->base);
	json_add_int(body, "target_project_id", repo->id);
	if (server_post(head->server, path, body, &answer, err) < 0)
		return -1;
	return read_request(repo, answer.json, pull, &source, err);
}

static const char *const headers[] = { "Accept: application/json", NULL };

const struct forge_driver gitlab_driver = {
	.name = "gitlab",
	.headers = headers,
	.token_header = "Authorization: Bearer ",
	.token_variable = "GITLAB_TOKEN",
	.probe_path = "/version",
	.public_host = public_host,
	.usual_api = usual_api,
	.find_token = token_for_gitlab,
	.identify = identify,
	.lookup = lookup,
	.read = read_pull,
	.create = create,
	.read_feedback = gitlab_read_feedback,
	.author_access = gitlab_author_access,
};
