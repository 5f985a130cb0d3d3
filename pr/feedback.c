#include "pr/feedback.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/url.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

enum { MAX_STATUS_PAGES = 20 };

void feedback_add_check(struct pr_feedback *feedback, enum pr_checks state, const char *name,
			const char *summary, const char *url)
{
	if (state > feedback->checks)
		feedback->checks = state;
	if (state != CHECKS_FAILED)
		return;
	*VEC_PUSH(&feedback->failed) = (struct failed_check){
		.name = str_dup(str_or(name, "unnamed")),
		.summary = str_dup(str_or(summary, NULL)),
		.url = str_dup(str_or(url, NULL)),
	};
}

static enum pr_checks status_state(const cJSON *status)
{
	/* GitHub's name for it, and Gitea's. */
	const char *state = str_or(json_get_string(status, "state"),
				   str_or(json_get_string(status, "status"), ""));

	if (str_in(state, ARGV("failure", "error")))
		return CHECKS_FAILED;
	return str_in(state, ARGV("success", "skipped", "warning")) ? CHECKS_PASSED
								    : CHECKS_PENDING;
}

/* Gitea's total is that of the page, so there only an empty page ends the list. */
int feedback_read_statuses(const struct forge_repo *repo, const char *commit,
			   struct pr_feedback *feedback, struct error *err)
{
	for (int page = 1; page <= MAX_STATUS_PAGES; page++) {
		auto_free char *path =
			str_format("/repos/%s/commits/%s/status?per_page=100&limit=50&page=%d",
				   repo->path, commit, page);
		AUTO(server_answer) answer = { 0 };

		if (server_get(repo->server, path, &answer, err) < 0)
			return -1;
		const cJSON *statuses = json_get_array(answer.json, "statuses");
		if (!statuses || !statuses->child)
			return 0;
		for (const cJSON *status = statuses->child; status; status = status->next)
			feedback_add_check(feedback, status_state(status),
					   json_get_string(status, "context"),
					   json_get_string(status, "description"),
					   json_get_string(status, "target_url"));
	}
	return err_set(err, "%s has more than %d pages of checks", repo->server->origin,
		       MAX_STATUS_PAGES);
}

static const cJSON *author_of(const cJSON *item)
{
	const cJSON *user = json_get_object(item, "user");

	return user ? user : json_get_object(item, "author");
}

static const char *login_of(const cJSON *item)
{
	const cJSON *author = author_of(item);

	return str_or(json_get_string(author, "login"), json_get_string(author, "username"));
}

struct pr_comment *feedback_add_comment(struct pr_feedback *feedback, const char *kind,
					const cJSON *item)
{
	const char *body = str_or(json_get_string(item, "body"), "");
	int64_t id = 0;

	if (!body[strspn(body, " \t\r\n")] || !json_get_int(item, "id", &id))
		return NULL;
	struct pr_comment *comment = VEC_PUSH(&feedback->comments);
	comment->id = str_format("%s-%lld", kind, (long long)id);
	comment->author = str_dup(login_of(item));
	json_get_int(author_of(item), "id", &comment->author_id);
	comment->body = str_dup(body);
	comment->path = str_dup(str_or(json_get_string(item, "path"), NULL));
	comment->url = str_dup(str_or(json_get_string(item, "html_url"), NULL));
	return comment;
}

static enum pr_review verdict_of(const cJSON *review)
{
	const char *state = str_or(json_get_string(review, "state"), "");

	if (str_in(state, ARGV("CHANGES_REQUESTED", "REQUEST_CHANGES")))
		return REVIEW_CHANGES_REQUESTED;
	return str_eq(state, "APPROVED") ? REVIEW_APPROVED : REVIEW_NONE;
}

static bool is_dismissed(const cJSON *review)
{
	return str_eq(json_get_string(review, "state"), "DISMISSED") ||
	       cJSON_IsTrue(json_get(review, "dismissed"));
}

/* Whether its author has given another verdict since, even one that was then dismissed. */
static bool is_superseded(const cJSON *review)
{
	for (const cJSON *later = review->next; later; later = later->next)
		if (str_eq(login_of(later), login_of(review)) &&
		    (verdict_of(later) || is_dismissed(later)))
			return true;
	return false;
}

void feedback_add_reviews(struct pr_feedback *feedback, const cJSON *reviews,
			  bool (*counts)(const cJSON *review))
{
	for (const cJSON *review = reviews->child; review; review = review->next) {
		enum pr_review verdict = verdict_of(review);

		if (is_dismissed(review) || is_superseded(review) ||
		    str_eq(json_get_string(review, "state"), "PENDING"))
			continue;
		if (verdict > feedback->review && counts(review))
			feedback->review = verdict;
		/* The text of an approval asks for nothing. */
		if (verdict != REVIEW_APPROVED)
			feedback_add_comment(feedback, "review", review);
	}
}

enum author_access feedback_collaborator_access(const struct forge_repo *repo,
						const struct pr_comment *comment)
{
	auto_free char *owner = str_ndup(repo->path, strcspn(repo->path, "/"));
	auto_free char *login = url_encode(comment->author);
	auto_free char *path =
		str_format("/repos/%s/collaborators/%s/permission", repo->path, login);
	AUTO(server_answer) answer = { 0 };

	if (strcasecmp(owner, comment->author) == 0)
		return AUTHOR_WRITES;
	if (!server_has_token(repo->server) || server_get(repo->server, path, &answer, NULL) < 0)
		return AUTHOR_UNKNOWN;
	const char *permission = str_or(json_get_string(answer.json, "permission"), "");
	return str_in(permission, ARGV("write", "admin", "owner")) ? AUTHOR_WRITES : AUTHOR_READS;
}

void feedback_find_access(const struct forge_repo *repo, struct pr_feedback *feedback)
{
	VEC_EACH(comment, &feedback->comments) {
		const struct pr_comment *first = feedback->comments.items;

		/* A deleted account, or an imported comment, has a stand-in whose name proves
		 * nothing. */
		if (!comment->author || comment->author_id <= 0)
			continue;
		while (first->author_id != comment->author_id)
			first++;
		comment->access = first == comment
					  ? repo->server->driver->author_access(repo, comment)
					  : first->access;
	}
}

const char *pr_checks_name(enum pr_checks checks)
{
	static const char *const names[] = {
		[CHECKS_PASSED] = "passed", [CHECKS_PENDING] = "pending", [CHECKS_FAILED] = "failed"
	};

	return names[checks];
}

const char *pr_review_name(enum pr_review review)
{
	static const char *const names[] = {
		[REVIEW_APPROVED] = "approved", [REVIEW_CHANGES_REQUESTED] = "changes_requested"
	};

	return names[review];
}

void pr_feedback_free(struct pr_feedback *feedback)
{
	VEC_EACH(check, &feedback->failed) {
		free(check->name);
		free(check->summary);
		free(check->url);
	}
	VEC_EACH(comment, &feedback->comments) {
		free(comment->id);
		free(comment->author);
		free(comment->body);
		free(comment->path);
		free(comment->url);
	}
	free(feedback->failed.items);
	free(feedback->comments.items);
	*feedback = (struct pr_feedback){ 0 };
}
