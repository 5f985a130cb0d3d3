/* What several drivers have in common. */
#include "pr/driver.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "pr/server.h"

enum {
	SHA1_DIGITS = 40,
	SHA256_DIGITS = 64,
};

int forge_hint_gone(const struct forge_repo *repo, struct error *err)
{
	auto_free char *remote = text_shell_word(repo->remote);

	return err_hint(err, "if the repository is gone, run `git remote remove %s`", remote);
}

/* The length of the name at `text`, or 0 if it could change the meaning of a URL's path. */
static size_t name_length(const char *text)
{
	size_t len =
		strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._");

	return len <= 2 && strspn(text, ".") == len ? 0 : len;
}

bool forge_is_repo_path(const char *path)
{
	size_t owner = path ? name_length(path) : 0;
	size_t name = owner && path[owner] == '/' ? name_length(path + owner + 1) : 0;

	return name && !path[owner + 1 + name];
}

bool forge_is_nested_path(const char *path)
{
	while (path && !forge_is_repo_path(path)) {
		size_t group = name_length(path);

		path = group && path[group] == '/' ? path + group + 1 : NULL;
	}
	return path;
}

static bool has_pulls_off(const cJSON *record)
{
	return cJSON_IsFalse(json_get(record, "has_pull_requests"));
}

bool forge_is_commit_id(const char *text)
{
	size_t len = text ? strspn(text, "0123456789abcdef") : 0;

	return (len == SHA1_DIGITS || len == SHA256_DIGITS) && !text[len];
}

/* After a transfer the old name still redirects, but as a `head` filter it would match nothing. */
int forge_identify_by_name(struct forge_repo *repo, struct error *err)
{
	auto_free char *path = str_format("/repos/%s", repo->path);
	AUTO(server_answer) answer = { 0 };

	if (!forge_is_repo_path(repo->path))
		return err_set(err, "its URL does not end in OWNER/NAME");
	if (server_get(repo->server, path, &answer, err) < 0)
		return answer.status == STATUS_NOT_FOUND ? forge_hint_gone(repo, err) : -1;
	const char *current = json_get_string(answer.json, "full_name");
	if (!forge_is_repo_path(current))
		return err_set(err, "%s sent a malformed reply: the repository has no name",
			       repo->server->origin);
	str_set(&repo->path, current);
	str_set(&repo->default_branch, json_get_string(answer.json, "default_branch"));
	repo->pulls_off = has_pulls_off(answer.json);
	const cJSON *parent = json_get_object(answer.json, "parent");
	if (!has_pulls_off(parent) && !cJSON_IsTrue(json_get(parent, "archived")))
		str_set(&repo->parent, json_get_string(parent, "full_name"));
	return 0;
}

int forge_fail_malformed(const struct forge_repo *repo, struct error *err)
{
	return err_set(
		err,
		"%s sent a malformed reply: a pull request lacks a valid number, state or head",
		repo->server->origin);
}

void forge_search_each(const struct forge_repo *repo, const struct forge_repos *heads,
		       struct forge_query *queries, size_t count,
		       int (*find)(const struct forge_search *search, struct error *err))
{
	for (struct forge_query *query = queries; query < queries + count; query++) {
		const struct forge_search search = { repo, heads, query };
		auto_error err = { 0 };

		if (query->detail || find(&search, &err) == 0)
			continue;
		error_prepend(&err, "cannot list the pull requests of %s", repo->path);
		forge_query_fail(query, &err);
	}
}
