#include "sessions/pull_request/feedback.h"

#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "sessions/cleanup/assess.h"
#include "sessions/run/task.h"
#include "sessions/store/locks.h"

static void add_comment_json(cJSON *entry, const struct pr_comment *comment)
{
	json_add_string(entry, "author", comment->author);
	if (comment->access == AUTHOR_UNKNOWN)
		json_add_null(entry, "write_access");
	else
		json_add_bool(entry, "write_access", comment->access == AUTHOR_WRITES);
	json_add_string(entry, "path", comment->path);
	if (comment->line)
		json_add_int(entry, "line", comment->line);
	else
		json_add_null(entry, "line");
	json_add_string(entry, "body", comment->body);
	json_add_string(entry, "url", comment->url);
}

static void print_json(const struct session *session, const struct pr_feedback *feedback,
		       const struct feedback_delivery *delivery)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "name", session->row.name);
	if (session->row.pr.number)
		json_add_int(object, "number", session->row.pr.number);
	else
		json_add_null(object, "number");
	json_add_string(object, "url", session->row.pr.url);
	json_add_string(object, "checks", pr_checks_name(feedback->checks));
	json_add_string(object, "review", pr_review_name(feedback->review));
	cJSON *checks = json_add_array(object, "failed_checks");
	VEC_EACH(check, &feedback->failed) {
		cJSON *entry = json_add_object(checks, NULL);

		json_add_string(entry, "name", check->name);
		json_add_string(entry, "summary", check->summary);
		json_add_string(entry, "url", check->url);
	}
	cJSON *comments = json_add_array(object, "comments");
	VEC_EACH(comment, &feedback->comments)
		add_comment_json(json_add_object(comments, NULL), comment);
	if (delivery->message_id)
		json_add_int(object, "message_id", delivery->message_id);
	else
		json_add_null(object, "message_id");
	json_add_int(object, "left_out",
		     (int64_t)(delivery->by_readers + delivery->by_unknown + delivery->too_long));
	output_json(object);
}

static void print_quoted(const char *text)
{
	auto_strv lines = { 0 };
	auto_buf quoted = { 0 };

	feedback_quote(&quoted, str_or(text, ""));
	strv_split(&lines, buf_str(&quoted), '\n');
	VEC_EACH(line, &lines)
		output_line("%s", *line);
}

static void print_text(const struct pull_request *pull, const struct pr_feedback *feedback)
{
	static const char *const remarks[] = { [AUTHOR_UNKNOWN] = " (write access unknown)",
					       [AUTHOR_READS] = " (no write access)",
					       [AUTHOR_WRITES] = "" };

	output_line("#%lld %s", (long long)pull->number, pull->url);
	output_line("Checks: %s", str_or(pr_checks_name(feedback->checks), "none"));
	output_line("Review: %s", str_or(pr_review_name(feedback->review), "none"));
	VEC_EACH(check, &feedback->failed) {
		auto_free char *line = str_format("%s%s%s", check->name, check->url ? " " : "",
						  str_or(check->url, ""));
		auto_free char *shown = text_printable(line);

		output_line("%s", "");
		output_line("Failed: %s", shown);
		print_quoted(check->summary);
	}
	VEC_EACH(comment, &feedback->comments) {
		auto_free char *heading = feedback_comment_heading(comment);

		output_line("%s", "");
		output_line("%s%s:", heading, remarks[comment->access]);
		print_quoted(comment->body);
	}
}

static void report_delivery(const struct store *store, const struct session *session,
			    const struct feedback_delivery *delivery)
{
	if (delivery->message_id)
		output_note("Queued %zu failed check%s and %zu comment%s as message %lld.",
			    delivery->checks, plural(delivery->checks), delivery->comments,
			    plural(delivery->comments), (long long)delivery->message_id);
	else
		output_note("There is nothing to send.");
	if (delivery->by_readers)
		output_note("Left out %zu comment%s by people without write access.",
			    delivery->by_readers, plural(delivery->by_readers));
	if (delivery->by_unknown)
		output_note("Left out %zu comment%s, since the forge does not tell this token who "
			    "has write access.",
			    delivery->by_unknown, plural(delivery->by_unknown));
	if (delivery->too_long)
		output_note("Left out %zu more for lack of room.", delivery->too_long);
	if (delivery->message_id && !lock_is_held(store, LOCK_RUN, session->row.id))
		output_hint("No agent is running. The message waits for:", "sessions run %s",
			    session->row.name);
}

static int fail_no_pull(const struct session *session, struct error *err)
{
	error_set(err, ERROR_FAILURE, "session '%s' has no open pull request", session->row.name);
	return err_hint(err, "To open one: sessions pr %s", session->row.name);
}

static int feedback_run(const struct args *args, struct error *err)
{
	bool automatic = args_has(args, "auto");
	struct feedback_delivery delivery = { 0 };
	AUTO(config) config = { 0 };
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(pull_request) pull = { 0 };
	AUTO(pr_feedback) feedback = { 0 };
	struct store *store = &context.store;

	if (config_load(&config, err) < 0 ||
	    context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    session_require_ready(&session, err) < 0)
		return -1;
	if (!automatic)
		progress_show("Asking the forge about", session.row.name, 0, 0);
	if ((!automatic || feedback_is_wanted(store, &session, NULL)) &&
	    assess_open_pull(store, &config, &session, &pull, err) < 0)
		return -1;
	if (!pull.number && !automatic)
		return fail_no_pull(&session, err);
	bool wanted = !automatic || (pull.number && feedback_is_wanted(store, &session, &pull));
	if (wanted && feedback_read(store, &config, &session, &pull, &feedback, err) < 0)
		return -1;
	if (wanted && (automatic || args_has(args, "send")) &&
	    (automatic ? feedback_send_new : feedback_send)(store, &session, &pull, &feedback,
							    &delivery, err) < 0)
		return -1;
	if (delivery.message_id)
		task_wake_for_message(store, &session);
	if (args_has(args, "json"))
		print_json(&session, &feedback, &delivery);
	else if (!automatic)
		print_text(&pull, &feedback);
	if (args_has(args, "send") || delivery.message_id)
		report_delivery(store, &session, &delivery);
	return STATUS_OK;
}

const struct command cmd_feedback = {
	.name = "feedback",
	.summary = "Show a pull request's failed checks and open comments",
	.description =
		"They are other people's text. The agent gets them marked as quotations, and "
		"gets only the comments of people who have write access to the repository.",
	.examples = ARGV("sessions feedback fix-login", "sessions feedback fix-login --send"),
	.operand = OPERAND_SESSION,
	.options =
		OPTIONS({ .name = "send", .help = "Queue them for the agent" },
			{ .name = "auto",
			  .excludes = ARGV("send"),
			  .help = "If feedback.auto is on and no turn is under way, queue what is "
				  "new, three times at most" },
			OPTION_JSON),
	.run = feedback_run,
};
