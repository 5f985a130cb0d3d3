/* Checks, reviews and comments on Gitea and Forgejo. */
#include "base/str.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

enum { MAX_REVIEW_PAGES = 100 };

static int read_reviews(const struct forge_repo *repo, int64_t number, cJSON *reviews,
			struct error *err)
{
	auto_free char *path =
		str_format("/repos/%s/pulls/%lld/reviews", repo->path, (long long)number);

	for (int page = 1; page <= MAX_REVIEW_PAGES; page++) {
		AUTO(server_answer) answer = { 0 };

		if (server_get_page(repo->server, path, page, &answer, err) < 0)
			return -1;
		if (!answer.json->child)
			return 0;
		while (answer.json->child)
			json_add(reviews, NULL,
				 cJSON_DetachItemViaPointer(answer.json, answer.json->child));
	}
	return err_set(err, "%s has more than %d pages of reviews", repo->server->origin,
		       MAX_REVIEW_PAGES);
}

static bool is_official(const cJSON *review)
{
	return cJSON_IsTrue(json_get(review, "official"));
}

/* Add the comments on lines of every review that has been submitted to `comments`. */
static int read_line_comments(const struct forge_repo *repo, int64_t number, const cJSON *reviews,
			      cJSON *comments, struct error *err)
{
	for (const cJSON *review = reviews->child; review; review = review->next) {
		AUTO(server_answer) answer = { 0 };
		int64_t count = 0;
		int64_t id = 0;

		if (!json_get_int(review, "comments_count", &count) || !count ||
		    !json_get_int(review, "id", &id) ||
		    str_eq(json_get_string(review, "state"), "PENDING"))
			continue;
		auto_free char *path = str_format("/repos/%s/pulls/%lld/reviews/%lld/comments",
						  repo->path, (long long)number, (long long)id);
		if (server_get(repo->server, path, &answer, err) < 0)
			return -1;
		for (const cJSON *item = answer.json->child; item; item = item->next)
			json_add(comments, NULL, cJSON_Duplicate(item, true));
	}
	return 0;
}

/* A line of the old file counts as negative. */
static int64_t line_of(const cJSON *comment)
{
	int64_t new_line = 0;
	int64_t old_line = 0;

	json_get_int(comment, "position", &new_line);
	json_get_int(comment, "original_position", &old_line);
	return new_line ? new_line : -old_line;
}

/* A conversation is the comments on one line, and only its first is marked as resolved. */
static bool is_resolved(const cJSON *comments, const cJSON *comment)
{
	for (const cJSON *other = comments->child; other; other = other->next)
		if (json_get_object(other, "resolver") && line_of(other) == line_of(comment) &&
		    str_eq(json_get_string(other, "path"), json_get_string(comment, "path")) &&
		    str_eq(json_get_string(other, "diff_hunk"),
			   json_get_string(comment, "diff_hunk")))
			return true;
	return false;
}

static int read_comments(const struct forge_repo *repo, int64_t number, const cJSON *reviews,
			 struct pr_feedback *feedback, struct error *err)
{
	auto_free char *path =
		str_format("/repos/%s/issues/%lld/comments", repo->path, (long long)number);
	auto_json cJSON *on_lines = json_array();
	AUTO(server_answer) general = { 0 };

	if (read_line_comments(repo, number, reviews, on_lines, err) < 0 ||
	    server_get(repo->server, path, &general, err) < 0)
		return -1;
	for (const cJSON *item = on_lines->child; item; item = item->next) {
		struct pr_comment *comment = is_resolved(on_lines, item)
						     ? NULL
						     : feedback_add_comment(feedback, "line", item);

		if (comment)
			comment->line = llabs(line_of(item));
	}
	for (const cJSON *item = general.json->child; item; item = item->next)
		feedback_add_comment(feedback, "comment", item);
	return 0;
}

int gitea_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			enum feedback_depth depth, struct pr_feedback *feedback, struct error *err)
{
	auto_json cJSON *reviews = json_array();

	if ((pull->head && feedback_read_statuses(repo, pull->head, feedback, err) < 0) ||
	    read_reviews(repo, pull->number, reviews, err) < 0)
		return -1;
	feedback_add_reviews(feedback, reviews, is_official);
	return depth == FEEDBACK_ALL ? read_comments(repo, pull->number, reviews, feedback, err)
				     : 0;
}
