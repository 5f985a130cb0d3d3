#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "sessions/finish/commit.h"
#include "sessions/pull_request/submit.h"

static void print_json(const struct session *session, const struct submission *done)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "name", session->row.name);
	json_add_int(object, "number", session->row.pr.number);
	json_add_string(object, "state", session->row.pr.state);
	json_add_string(object, "url", session->row.pr.url);
	json_add_string(object, "checks", session->row.pr.checks);
	json_add_string(object, "review", session->row.pr.review);
	json_add_string(object, "remote", done->remote);
	json_add_string(object, "branch", done->branch);
	json_add_bool(object, "pushed", done->pushed);
	json_add_bool(object, "created", done->created);
	json_add_int(object, "uncommitted", (int64_t)done->uncommitted);
	output_json(object);
}

static void print_text(const struct session *session, const struct submission *done)
{
	output_note(done->pushed ? "Pushed %s to %s." : "%s is up to date on %s.", done->branch,
		    done->remote);
	output_note(done->created ? "Opened pull request #%lld." : "Pull request #%lld is open.",
		    (long long)session->row.pr.number);
	output_line("%s", session->row.pr.url);
}

static int pr_run(const struct args *args, struct error *err)
{
	const struct submit_request request = {
		.title = args_text(args, "title"),
		.body = args_text(args, "body"),
		.draft = args_has(args, "draft"),
	};
	AUTO(config) config = { 0 };
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(submission) done = { 0 };

	if (config_load(&config, err) < 0 ||
	    context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	if (session_require_no_operation(&session, err) < 0 ||
	    (args_has(args, "commit") &&
	     session_commit_all(&context.store, &session, args_text(args, "commit"), err) < 0))
		return -1;
	progress_show("Pushing", session.row.name, 0, 0);
	if (pull_submit(&context.store, &config, &session, &request, &done, err) < 0)
		return -1;
	if (done.uncommitted)
		output_warning("the pull request lacks %zu uncommitted change%s of '%s'",
			       done.uncommitted, plural(done.uncommitted), session.row.name);
	VEC_EACH(path, &done.unpushed)
		output_warning("the pull request needs a commit of the submodule '%s' that none of "
			       "its remotes has: push that too",
			       *path);
	if (!done.created && (request.title || request.body || request.draft))
		output_warning("--title, --body and --draft do not change an open pull request");
	if (args_has(args, "json"))
		print_json(&session, &done);
	else
		print_text(&session, &done);
	return STATUS_OK;
}

const struct command cmd_pr = {
	.name = "pr",
	.summary = "Push a session's commits, and open its pull request",
	.description =
		"Pushes with your own git set-up, and prints the pull request's address. Run it "
		"again after more commits, an amend or a rebase: it overwrites only what this "
		"session pushed, and never pushes to the base or the default branch.",
	.examples =
		ARGV("sessions pr fix-login", "sessions pr fix-login --draft --title 'Fix login'"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "title",
			     .value = VALUE_TEXT,
			     .help = "Its title, instead of the first commit's subject" },
			   { .name = "body",
			     .value = VALUE_TEXT,
			     .help = "Its description, instead of what the commits say" },
			   { .name = "commit",
			     .value = VALUE_TEXT,
			     .value_name = "MESSAGE",
			     .help = "Commit uncommitted work first" },
			   { .name = "draft", .help = "Open it as a draft" }, OPTION_JSON),
	.run = pr_run,
};
