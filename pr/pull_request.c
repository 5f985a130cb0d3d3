/* The calls of forge.h that concern one repository: reading and opening a pull request. */
#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "pr/feedback_driver.h"
#include "pr/remote_url.h"
#include "pr/server.h"
#include "pr/survey.h"

static int preference(const char *remote)
{
	if (!remote)
		return 0;
	if (str_eq(remote, "upstream"))
		return 3;
	return str_eq(remote, "origin") ? 2 : 1;
}

static int fail_no_forge(const struct forge_survey *survey, struct error *err)
{
	auto_free char *advice = forge_survey_explain_none(survey, true);

	return err_set(err, "%s", advice);
}

int forge_base_remote(const struct forge_context *context, const char **remote, struct error *err)
{
	AUTO(forge_survey) survey = { .context = context };

	*remote = NULL;
	VEC_EACH(each, context->remotes)
		if (preference(each->name) > preference(*remote) &&
		    forge_survey_add(&survey, each->name, each->url))
			*remote = each->name;
	return *remote ? 0 : fail_no_forge(&survey, err);
}

/* Git allows no colon in a remote's name. */
bool forge_is_parent_url(const char *remote)
{
	return remote && strchr(remote, ':');
}

enum direction {
	FOR_FETCH,
	FOR_PUSH,
};

static int add_remote(struct forge_survey *survey, const char *name, enum direction direction,
		      struct error *err)
{
	if (!name && forge_base_remote(survey->context, &name, err) < 0)
		return -1;
	if (forge_is_parent_url(name))
		return forge_survey_add(survey, name, name) ? 0 : fail_no_forge(survey, err);
	VEC_EACH(remote, survey->context->remotes) {
		const char *url = direction == FOR_PUSH ? remote->push_url : NULL;

		if (!str_eq(remote->name, name))
			continue;
		if (!forge_survey_add(survey, remote->name, str_or(url, remote->url)))
			return fail_no_forge(survey, err);
		return 0;
	}
	return err_set(err, "there is no remote '%s': see `git remote -v`", name);
}

/* An error may quote the forge, and goes to a terminal. Its lines stay lines. */
static int fail_printable(struct error *err)
{
	if (err)
		str_take(&err->message, text_printable_lines(err->message));
	return -1;
}

static int identify_all(const struct forge_survey *survey, struct error *err)
{
	VEC_EACH(repo, &survey->repos)
		if (forge_survey_identify(repo, err) < 0)
			return fail_printable(err);
	return 0;
}

static int need_default_branch(const struct forge_repo *repo, struct error *err)
{
	if (!str_or(repo->default_branch, NULL))
		return err_set(err, "%s has no default branch: push one first", repo->path);
	return 0;
}

int forge_read_record(const struct forge_context *context, const char *remote,
		      struct forge_record *record, struct error *err)
{
	AUTO(forge_survey) survey = { .context = context };

	if (add_remote(&survey, remote, FOR_FETCH, err) < 0 || identify_all(&survey, err) < 0 ||
	    need_default_branch(survey.repos.items, err) < 0)
		return -1;
	struct forge_repo *repo = survey.repos.items;
	record->default_branch = STEAL(repo->default_branch);
	VEC_EACH(each, context->remotes)
		if (str_eq(each->name, repo->remote) && forge_is_nested_path(repo->parent))
			record->parent_url =
				remote_url_sibling(each->url, repo->path, repo->parent);
	return 0;
}

void forge_record_free(struct forge_record *record)
{
	free(record->default_branch);
	free(record->parent_url);
	*record = (struct forge_record){ 0 };
}

int forge_read(const struct forge_context *context, const char *remote, int64_t number,
	       struct pull_request *pull, struct error *err)
{
	AUTO(forge_survey) survey = { .context = context };

	if (add_remote(&survey, remote, FOR_FETCH, err) < 0 || identify_all(&survey, err) < 0)
		return -1;
	const struct forge_repo *repo = survey.repos.items;
	if (repo->server->driver->read(repo, number, pull, err) < 0) {
		pull_request_free(pull);
		error_prepend(err, "cannot read pull request #%lld of %s", (long long)number,
			      repo->path);
		return fail_printable(err);
	}
	str_take(&pull->url, text_printable(pull->url));
	return 0;
}

int forge_read_feedback(const struct forge_context *context, const struct pull_request *pull,
			enum feedback_depth depth, struct pr_feedback *feedback, struct error *err)
{
	AUTO(forge_survey) survey = { .context = context };

	if (add_remote(&survey, pull->remote, FOR_FETCH, err) < 0 || identify_all(&survey, err) < 0)
		return -1;
	const struct forge_repo *repo = survey.repos.items;
	if (repo->server->driver->read_feedback(repo, pull, depth, feedback, err) < 0) {
		error_prepend(err, "cannot read the checks and reviews of #%lld in %s",
			      (long long)pull->number, repo->path);
		return fail_printable(err);
	}
	if (depth == FEEDBACK_ALL)
		feedback_find_access(repo, feedback);
	return 0;
}

static bool find_open(const struct forge_repo *repo, struct forge_repo *head, const char *branch,
		      struct pull_request *pull)
{
	AUTO(forge_query) query = { .since = time(NULL) };

	strv_add(&query.branches, branch);
	repo->server->driver->lookup(repo, &(struct forge_repos){ .items = head, .len = 1 }, &query,
				     1);
	VEC_EACH(found, &query.found) {
		if (found->state != PR_OPEN)
			continue;
		*pull = *found;
		*found = (struct pull_request){ 0 };
		return true;
	}
	return false;
}

static int create(const struct forge_repo *repo, struct forge_repo *head,
		  const struct pr_proposal *proposal, struct pull_request *pull, bool *existed,
		  struct error *err)
{
	auto_error failure = { 0 };

	if (repo->server->driver->create(repo, head, proposal, pull, &failure) == 0) {
		str_take(&pull->url, text_printable(pull->url));
		return 0;
	}
	pull_request_free(pull);
	/* Each forge words a duplicate differently, and a lost reply may hide a success. */
	*existed = find_open(repo, head, proposal->branch, pull);
	if (*existed)
		return 0;
	error_set(err, ERROR_FAILURE, "cannot open a pull request in %s: %s", repo->path,
		  failure.message);
	return fail_printable(err);
}

int forge_create(const struct forge_context *context, const struct pr_proposal *proposal,
		 struct pull_request *pull, bool *existed, struct error *err)
{
	AUTO(forge_survey) survey = { .context = context };
	struct pr_proposal complete = *proposal;

	*existed = false;
	if (add_remote(&survey, proposal->base_remote, FOR_FETCH, err) < 0 ||
	    add_remote(&survey, proposal->head_remote, FOR_PUSH, err) < 0)
		return -1;
	struct forge_repo *repo = survey.repos.items;
	struct forge_repo *head = repo + survey.repos.len - 1;
	if (!str_eq(repo->server->api, head->server->api))
		return err_set(err,
			       "the remotes '%s' and '%s' are on different forges: push to a "
			       "fork of %s",
			       head->remote, repo->remote, repo->path);
	if (identify_all(&survey, err) < 0 ||
	    (!proposal->base && need_default_branch(repo, err) < 0))
		return -1;
	complete.base = str_or(proposal->base, repo->default_branch);
	return create(repo, head, &complete, pull, existed, err);
}
