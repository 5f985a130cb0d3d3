/* Pipelines, approvals and discussions on GitLab. */
#include "base/str.h"
#include "pr/feedback_driver.h"
#include "pr/server.h"

enum { DEVELOPER_LEVEL = 30 }; /* the lowest role that can push */

static char *request_path(const struct forge_repo *repo, const struct pull_request *pull,
			  const char *rest)
{
	return str_format("/projects/%lld/merge_requests/%lld%s", (long long)repo->id,
			  (long long)pull->number, rest);
}

static enum pr_checks pipeline_state(const cJSON *pipeline)
{
	const char *status = json_get_string(pipeline, "status");

	if (!status || str_eq(status, "skipped"))
		return CHECKS_NONE;
	if (str_in(status, ARGV("failed", "canceled")))
		return CHECKS_FAILED;
	return str_eq(status, "success") ? CHECKS_PASSED : CHECKS_PENDING;
}

/* A fork's pipeline runs in the fork, whose jobs we may not see. The pipeline then stands for them.
 */
static void add_failed_jobs(const struct forge_repo *repo, const cJSON *pipeline,
			    struct pr_feedback *feedback)
{
	AUTO(server_answer) jobs = { 0 };
	int64_t project = repo->id;
	int64_t id = 0;

	json_get_int(pipeline, "project_id", &project);
	json_get_int(pipeline, "id", &id);
	auto_free char *path =
		str_format("/projects/%lld/pipelines/%lld/jobs?scope=failed&per_page=100",
			   (long long)project, (long long)id);
	if (server_get_list(repo->server, path, &jobs, NULL) == 0)
		for (const cJSON *job = jobs.json->child; job; job = job->next)
			if (!cJSON_IsTrue(json_get(job, "allow_failure")))
				feedback_add_check(feedback, CHECKS_FAILED,
						   json_get_string(job, "name"),
						   json_get_string(job, "failure_reason"),
						   json_get_string(job, "web_url"));
	if (!feedback->failed.len)
		feedback_add_check(feedback, CHECKS_FAILED, "pipeline",
				   json_get_string(pipeline, "status"),
				   json_get_string(pipeline, "web_url"));
}

static int read_review(const struct forge_repo *repo, const struct pull_request *pull,
		       struct pr_feedback *feedback, struct error *err)
{
	auto_free char *approvals_path = request_path(repo, pull, "/approvals");
	auto_free char *reviewers_path = request_path(repo, pull, "/reviewers");
	AUTO(server_answer) approvals = { 0 };
	AUTO(server_answer) reviewers = { 0 };
	int64_t lacking = 0;

	if (server_get(repo->server, approvals_path, &approvals, err) < 0 ||
	    server_get_list(repo->server, reviewers_path, &reviewers, err) < 0)
		return -1;
	json_get_int(approvals.json, "approvals_left", &lacking);
	if (cJSON_GetArraySize(json_get_array(approvals.json, "approved_by")) && !lacking)
		feedback->review = REVIEW_APPROVED;
	for (const cJSON *reviewer = reviewers.json->child; reviewer; reviewer = reviewer->next)
		if (str_eq(json_get_string(reviewer, "state"), "requested_changes"))
			feedback->review = REVIEW_CHANGES_REQUESTED;
	return 0;
}

static void add_note(const struct pull_request *pull, const cJSON *note,
		     struct pr_feedback *feedback)
{
	const cJSON *position = json_get_object(note, "position");

	/* An internal note is hidden from the public, which the agent's work is not. */
	for (const char *const *flag = ARGV("system", "resolved", "internal"); *flag; flag++)
		if (cJSON_IsTrue(json_get(note, *flag)))
			return;
	struct pr_comment *comment = feedback_add_comment(feedback, "note", note);
	if (!comment)
		return;
	str_set(&comment->path, json_get_string(position, "new_path"));
	if (!json_get_int(position, "new_line", &comment->line))
		json_get_int(position, "old_line", &comment->line);
	str_take(&comment->url,
		 str_format("%s#note_%s", pull->url, str_after(comment->id, "note-")));
}

static int read_discussions(const struct forge_repo *repo, const struct pull_request *pull,
			    struct pr_feedback *feedback, struct error *err)
{
	auto_free char *path = request_path(repo, pull, "/discussions?per_page=100");
	AUTO(server_answer) answer = { 0 };

	if (server_get_list(repo->server, path, &answer, err) < 0)
		return -1;
	for (const cJSON *discussion = answer.json->child; discussion;
	     discussion = discussion->next) {
		const cJSON *notes = json_get_array(discussion, "notes");

		for (const cJSON *note = notes ? notes->child : NULL; note; note = note->next)
			add_note(pull, note, feedback);
	}
	return 0;
}

int gitlab_read_feedback(const struct forge_repo *repo, const struct pull_request *pull,
			 enum feedback_depth depth, struct pr_feedback *feedback, struct error *err)
{
	auto_free char *path = request_path(repo, pull, "");
	AUTO(server_answer) request = { 0 };

	if (server_get(repo->server, path, &request, err) < 0)
		return -1;
	const cJSON *pipeline = json_get_object(request.json, "head_pipeline");
	/* Just after a push, the pipeline is still that of the commit before. */
	if (str_eq(json_get_string(request.json, "sha"), pull->head))
		feedback->checks = pipeline_state(pipeline);
	/* Without a token the rest may be answered with 401, after which nothing is asked. */
	if (depth == FEEDBACK_STATES)
		return server_has_token(repo->server) ? read_review(repo, pull, feedback, err) : 0;
	if (feedback->checks == CHECKS_FAILED)
		add_failed_jobs(repo, pipeline, feedback);
	if (read_review(repo, pull, feedback, err) < 0)
		return -1;
	return read_discussions(repo, pull, feedback, err);
}

enum author_access gitlab_author_access(const struct forge_repo *repo,
					const struct pr_comment *comment)
{
	auto_free char *path = str_format("/projects/%lld/members/all/%lld", (long long)repo->id,
					  (long long)comment->author_id);
	AUTO(server_answer) answer = { 0 };
	int64_t level = 0;

	if (server_get(repo->server, path, &answer, NULL) < 0)
		return answer.status == STATUS_NOT_FOUND ? AUTHOR_READS : AUTHOR_UNKNOWN;
	json_get_int(answer.json, "access_level", &level);
	return level >= DEVELOPER_LEVEL ? AUTHOR_WRITES : AUTHOR_READS;
}
