/* Gitea and Forgejo. */
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/str.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

enum {
	MAX_PAGES = 400,
	CLOCK_SLACK = 2 * 24 * 60 * 60, /* seconds, for time zones and wrong clocks */
	CREATE_ATTEMPTS = 6,
	CREATE_PAUSE_MS = 200,
};

static const char *public_host(const char *host)
{
	return str_eq(host, "codeberg.org") ? host : NULL;
}

static char *usual_api(const char *host)
{
	return str_format("https://%s/api/v1", host);
}

static bool read_state(const cJSON *item, enum pr_state *state)
{
	const char *name = json_get_string(item, "state");
	bool merged = false;

	if (!json_get_bool(item, "merged", &merged) ||
	    !str_in(str_or(name, ""), ARGV("open", "closed")))
		return false;
	if (str_eq(name, "open"))
		*state = PR_OPEN;
	else
		*state = merged ? PR_MERGED : PR_CLOSED;
	return true;
}

/* NULL for a deleted fork. */
static const char *head_repo(const cJSON *item)
{
	return json_get_string(json_get_object(json_get_object(item, "head"), "repo"), "full_name");
}

static int read_pull(const struct forge_repo *repo, const cJSON *item, struct pull_request *pull,
		     struct error *err)
{
	const cJSON *head = json_get_object(item, "head");
	const char *sha = json_get_string(head, "sha");
	const char *source = head_repo(item);

	pull->url = str_dup(json_get_string(item, "html_url"));
	/* Once the branch is deleted, `ref` is refs/pull/N/head and only `label` has its name. */
	pull->branch = str_dup(json_get_string(head, "label"));
	if (!json_get_int(item, "number", &pull->number) || pull->number <= 0 ||
	    !read_state(item, &pull->state) || !pull->url || !pull->branch)
		return forge_fail_malformed(repo, err);
	pull->head = forge_is_commit_id(sha) ? str_dup(sha) : NULL;
	pull->head_ref = str_format("refs/pull/%lld/head", (long long)pull->number);
	pull->remote = str_dup(repo->remote);
	pull->base = str_dup(json_get_string(json_get_object(item, "base"), "label"));
	pull->from_fork = !source || strcasecmp(source, repo->path) != 0;
	/* `sha` can follow the branch after the merge, to commits that were never merged. */
	pull->ask_remote = pull->state == PR_MERGED || !pull->head;
	return 0;
}

/* The API's token may be all that an unattended run has. Where it fails, git is asked later. */
static void settle_head(const struct forge_repo *repo, struct pull_request *pull)
{
	auto_free char *path = str_format("/repos/%s/git/%s", repo->path, pull->head_ref);
	AUTO(server_answer) answer = { 0 };

	if (!pull->ask_remote || server_get(repo->server, path, &answer, NULL) < 0)
		return;
	for (const cJSON *ref = answer.json->child; ref; ref = ref->next) {
		const char *sha = json_get_string(json_get_object(ref, "object"), "sha");

		if (str_eq(json_get_string(ref, "ref"), pull->head_ref) &&
		    forge_is_commit_id(sha)) {
			str_set(&pull->head, sha);
			pull->ask_remote = false;
		}
	}
}

static bool is_asked_for(const struct forge_query *query, const struct forge_repos *heads,
			 const struct pull_request *pull, const char *source)
{
	bool same_commit = query->tip && str_eq(pull->head, query->tip);

	/* A deleted fork has no name left to compare, but the commit itself is proof enough. */
	if (!source)
		return same_commit;
	VEC_EACH(head, heads)
		if (strcasecmp(source, head->path) == 0)
			return same_commit || strv_has(&query->branches, pull->branch);
	return false;
}

/* The queries that are put to one repository. */
struct search {
	const struct forge_repo *repo;
	const struct forge_repos *heads;
	struct forge_query *queries;
	size_t count;
};

static int offer(const struct search *search, const cJSON *item, struct error *err)
{
	for (size_t i = 0; i < search->count; i++) {
		struct forge_query *query = &search->queries[i];
		AUTO(pull_request) pull = { 0 };

		if (read_pull(search->repo, item, &pull, err) < 0)
			return -1;
		if (query->detail || !is_asked_for(query, search->heads, &pull, head_repo(item)))
			continue;
		settle_head(search->repo, &pull);
		forge_query_add(query, &pull);
	}
	return 0;
}

static bool changed_before(const cJSON *item, time_t since)
{
	const char *text = json_get_string(item, "updated_at");
	struct tm fields = { 0 };

	return text && strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) &&
	       timegm(&fields) + CLOCK_SLACK < since;
}

/* Offer each pull request of a list. Stops, and sets *stopped, at one that is older than `since`.
 */
static int search_pages(const struct search *search, const char *filter, time_t since,
			bool *stopped, struct error *err)
{
	struct forge_server *server = search->repo->server;
	auto_free char *path = str_format("/repos/%s/pulls?%s", search->repo->path, filter);

	for (int page = 1; page <= MAX_PAGES; page++) {
		AUTO(server_answer) answer = { 0 };

		if (server_get_page(server, path, page, &answer, err) < 0)
			return -1;
		if (!answer.json->child)
			return 0;
		for (const cJSON *item = answer.json->child; item; item = item->next) {
			*stopped = changed_before(item, since);
			if (*stopped)
				return 0;
			if (offer(search, item, err) < 0)
				return -1;
		}
	}
	return err_set(err, "%s has more than %d pages of answers", server->origin, MAX_PAGES);
}

/*
 * No filter by branch works. So this reads the pull requests that have changed since the work
 * began, and then the open ones of any age.
 */
static int search_recent(const struct search *search, struct error *err)
{
	time_t since = search->queries[0].since;
	bool has_older = false;

	for (size_t i = 1; i < search->count; i++)
		if (search->queries[i].since < since)
			since = search->queries[i].since;
	if (search_pages(search, "state=all&sort=recentupdate", since, &has_older, err) < 0)
		return -1;
	return has_older ? search_pages(search, "state=open&sort=oldest", 0, &has_older, err) : 0;
}

static void lookup(const struct forge_repo *repo, const struct forge_repos *heads,
		   struct forge_query *queries, size_t count)
{
	auto_error err = { 0 };

	if (search_recent(&(struct search){ repo, heads, queries, count }, &err) == 0)
		return;
	error_prepend(&err, "cannot list the pull requests of %s", repo->path);
	for (size_t i = 0; i < count; i++)
		forge_query_fail(&queries[i], &err);
}

static int read_one(const struct forge_repo *repo, int64_t number, struct pull_request *pull,
		    struct error *err)
{
	auto_free char *path = str_format("/repos/%s/pulls/%lld", repo->path, (long long)number);
	AUTO(server_answer) answer = { 0 };

	if (server_get(repo->server, path, &answer, err) < 0 ||
	    read_pull(repo, answer.json, pull, err) < 0)
		return -1;
	settle_head(repo, pull);
	return 0;
}

static cJSON *describe(const struct forge_repo *repo, const struct forge_repo *head,
		       const struct pr_proposal *proposal)
{
	/* A draft is a pull request whose title says so. */
	auto_free char *title = str_format("%s%s", proposal->draft ? "WIP: " : "", proposal->title);
	auto_free char *source = strcasecmp(head->path, repo->path) == 0
					 ? str_dup(proposal->branch)
					 : str_format("%.*s:%s", (int)strcspn(head->path, "/"),
						      head->path, proposal->branch);
	cJSON *body = json_object();

	json_add_string(body, "title", title);
	json_add_string(body, "body", str_or(proposal->body, ""));
	json_add_string(body, "head", source);
	json_add_string(body, "base", proposal->base);
	return body;
}

static int create(const struct forge_repo *repo, const struct forge_repo *head,
		  const struct pr_proposal *proposal, struct pull_request *pull, struct error *err)
{
	auto_free char *path = str_format("/repos/%s/pulls", repo->path);
	auto_json cJSON *body = describe(repo, head, proposal);

	for (int attempt = 1;; attempt++) {
		AUTO(server_answer) answer = { 0 };

		if (server_post(repo->server, path, body, &answer, err) == 0)
			return read_pull(repo, answer.json, pull, err);
		/* It learns of a pushed branch a moment after the push has ended. */
		if (answer.status != STATUS_NOT_FOUND || attempt == CREATE_ATTEMPTS)
			return -1;
		error_free(err);
		clock_sleep_ms((int64_t)CREATE_PAUSE_MS * attempt);
	}
}

static const char *const headers[] = { "Accept: application/json", NULL };

const struct forge_driver gitea_driver = {
	.name = "gitea",
	.headers = headers,
	.token_header = "Authorization: token ",
	.token_variable = "GITEA_TOKEN",
	.probe_path = "/version",
	.public_host = public_host,
	.usual_api = usual_api,
	.find_token = token_for_gitea,
	.identify = forge_identify_by_name,
	.lookup = lookup,
	.read = read_one,
	.create = create,
	.read_feedback = gitea_read_feedback,
	.author_access = feedback_collaborator_access,
};
