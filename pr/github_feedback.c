/* Checks, reviews and comments on GitHub. */
#include <string.h>

#include "base/str.h"
#include "pr/feedback_driver.h"
#include "pr/github.h"
#include "pr/server.h"

enum { MAX_PAGES = 20 };

static enum pr_checks run_state(const cJSON *run)
{
	const char *conclusion = json_get_string(run, "conclusion");

	if (!conclusion || str_eq(conclusion, "stale"))
		return CHECKS_PENDING;
	return str_in(conclusion, ARGV("success", "neutral", "skipped")) ? CHECKS_PASSED
									 : CHECKS_FAILED;
}

static int read_check_runs(const struct forge_repo *repo, const char *commit,
			   struct pr_feedback *feedback, struct error *err)
{
	int64_t seen = 0;

	for (int page = 1; page <= MAX_PAGES; page++) {
		auto_free char *path =
			str_format("/repos/%s/commits/%s/check-runs?per_page=100&page=%d",
				   repo->path, commit, page);
		AUTO(server_answer) answer = { 0 };
		int64_t total = 0;

		if (server_get(repo->server, path, &answer, err) < 0)
			return -1;
		const cJSON *runs = json_get_array(answer.json, "check_runs");
		if (!runs || !json_get_int(answer.json, "total_count", &total))
			return err_set(err, "%s sent a malformed reply: it has no check runs",
				       repo->server->origin);
		for (const cJSON *run = runs->child; run; run = run->next, seen++) {
			const cJSON *output = json_get_object(run, "output");

			feedback_add_check(feedback, run_state(run), json_get_string(run, "name"),
					   str_or(json_get_string(output, "summary"),
						  json_get_string(output, "title")),
					   json_get_string(run, "html_url"));
		}
		if (seen >= total || !runs->child)
			return 0;
	}
	return err_set(err, "%s has more than %d pages of checks", repo->server->origin, MAX_PAGES);
}

/* Anyone can review a public repository. */
static bool is_by_insider(const cJSON *review)
{
	return str_in(str_or(json_get_string(review, "author_association"), ""),
		      ARGV("OWNER", "MEMBER", "COLLABORATOR"));
}

static cJSON *threads_request(const struct forge_repo *repo, int64_t number, const char *cursor)
{
	auto_free char *owner = str_ndup(repo->path, strcspn(repo->path, "/"));
	auto_free char *query = str_format(
		"query($owner: String! $name: String! %s) { repository(owner: $owner, name: $name) "
		"{ "
		"pullRequest(number: %lld) { reviewThreads(first: 100 %s) { pageInfo { hasNextPage "
		"endCursor } nodes { isResolved comments(first: 1) { nodes { databaseId } } } } } "
		"} }",
		cursor ? "$after: String!" : "", (long long)number, cursor ? "after: $after" : "");
	cJSON *request = json_object();
	cJSON *variables = json_add_object(request, "variables");

	json_add_string(request, "query", query);
	json_add_string(variables, "owner", owner);
	json_add_string(variables, "name", repo->path + strlen(owner) + 1);
	if (cursor)
		json_add_string(variables, "after", cursor);
	return request;
}

/* Add the id of each resolved thread's first comment. Only GraphQL knows, and it needs a token. */
static int read_resolved(const struct forge_repo *repo, int64_t number, struct strv *resolved,
			 struct error *err)
{
	auto_free char *url = github_graphql_url(repo->server->api);
	auto_free char *cursor = NULL;

	for (int page = 1; page <= MAX_PAGES && server_has_token(repo->server); page++) {
		auto_json cJSON *request = threads_request(repo, number, cursor);
		AUTO(server_answer) answer = { 0 };

		if (server_query(repo->server, url, request, &answer, err) < 0)
			return -1;
		const cJSON *threads = answer.json;
		for (const char *const *key =
			     ARGV("data", "repository", "pullRequest", "reviewThreads");
		     *key; key++)
			threads = json_get_object(threads, *key);
		const cJSON *nodes = json_get_array(threads, "nodes");
		if (!nodes)
			return err_set(err, "%s does not say which comments are resolved",
				       repo->server->origin);
		for (const cJSON *thread = nodes->child; thread; thread = thread->next) {
			const cJSON *first = cJSON_GetArrayItem(
				json_get_array(json_get_object(thread, "comments"), "nodes"), 0);
			int64_t id = 0;

			if (cJSON_IsTrue(json_get(thread, "isResolved")) &&
			    json_get_int(first, "databaseId", &id))
				strv_format(resolved, "%lld", (long long)id);
		}
		const cJSON *info = json_get_object(threads, "pageInfo");
		if (!cJSON_IsTrue(json_get(info, "hasNextPage")))
			break;
		str_set(&cursor, json_get_string(info, "endCursor"));
	}
	return 0;
}

static int read_list(const struct forge_repo *repo, const char *kind, int64_t number,
		     const char *list, struct server_answer *answer, struct error *err)
{
	auto_free char *path = str_format("/repos/%s/%s/%lld/%s?per_page=100", repo->path, kind,
					  (long long)number, list);

	return server_get_list(repo->server, path, answer, err);
}

static int read_comments(const struct forge_repo *repo, int64_t number,
			 struct pr_feedback *feedback, struct error *err)
{
	AUTO(server_answer) on_lines = { 0 };
	AUTO(server_answer) general = { 0 };
	auto_strv resolved = { 0 };

	if (read_list(repo, "pulls", number, "comments", &on_lines, err) < 0 ||
	    read_list(repo, "issues", number, "comments", &general, err) < 0 ||
	    (on_lines.json->child && read_resolved(repo, number, &resolved, err) < 0))
		return -1;
	for (const cJSON *item = on_lines.json->child; item; item = item->next) {
		int64_t first = 0;

		if (!json_get_int(item, "in_reply_to_id", &first))
			json_get_int(item, "id", &first);
		auto_free char *thread = str_format("%lld", (long long)first);
		struct pr_comment *comment = strv_has(&resolved, thread)
						     ? NULL
						     : feedback_add_comment(feedback, "line", item);
		if (comment && !json_get_int(item, "line", &comment->line))
			json_get_int(item, "original_line", &comment->line);
	}
	for (const cJSON *item = general.json->child; item; item = item->next)
		feedback_add_comment(feedback, "comment", item);
	return 0;
}

int github_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			 enum feedback_depth depth, struct pr_feedback *feedback, struct error *err)
{
	AUTO(server_answer) reviews = { 0 };

	if (read_check_runs(repo, pull->head, feedback, err) < 0 ||
	    feedback_read_statuses(repo, pull->head, feedback, err) < 0 ||
	    read_list(repo, "pulls", pull->number, "reviews", &reviews, err) < 0)
		return -1;
	feedback_add_reviews(feedback, reviews.json, is_by_insider);
	return depth == FEEDBACK_ALL ? read_comments(repo, pull->number, feedback, err) : 0;
}
