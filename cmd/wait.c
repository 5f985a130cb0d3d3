#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "sessions/store/waiting.h"

static int time_out(const struct waiting *waiting, const char *limit, struct error *err)
{
	auto_strv left = { 0 };

	VEC_EACH(one, waiting)
		if (!one->has_arrived)
			strv_format(&left, "%s is %s", one->session->row.name,
				    status_names[one->status]);
	auto_free char *text = strv_join(&left, ", ");
	return err_set(err, "gave up waiting after %s: %s", limit, text);
}

static void print_arrivals(const struct waiting *waiting, bool as_json)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(one, waiting) {
		const struct session_row *row = &one->session->row;

		if (one->has_arrived && row->limit_hit)
			output_warning("session '%s' met its %s limit", row->name, row->limit_hit);
		if (one->has_arrived && row->wait.missed_message)
			output_warning("the agent of '%s' gave no sign of taking message %lld: see "
				       "'sessions screen %s'",
				       row->name, (long long)row->wait.missed_message, row->name);
		if (one->has_arrived && as_json)
			describe_json(json_add_object(array, NULL), one->session, one->status);
		else if (one->has_arrived)
			output_line("%s %s", one->session->row.name, status_names[one->status]);
	}
	if (as_json)
		output_json(array);
}

static bool has_a_run(const struct store *store, const struct session *session)
{
	enum status status = session_status(store, session, &(struct tree_users){ 0 }, NULL);

	return status != SESSION_IDLE && status != SESSION_REMOVED;
}

static int wait_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(waiting) waiting = { .store = &context.store, .any = args_has(args, "any") };
	auto_strv names = { 0 };
	bool is_over = false;

	args_list(args, "status", &waiting.wanted);
	bool takes_all = waiting.any && !args->operands.len;
	if ((!takes_all && context_require_names(args, &names, err) < 0) ||
	    context_open(&context, err) < 0 ||
	    context_select(&context, &names, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list)
		if (!takes_all || has_a_run(&context.store, session))
			VEC_PUSH(&waiting)->session = session;
	if (!waiting.len)
		return err_set(err,
			       "there is nothing to wait for: no session here has been started");
	progress_show("Waiting for",
		      waiting.len > 1 ? "the sessions" : waiting.items->session->row.name, 0, 0);
	if (waiting_run(&waiting, args_number(args, "timeout", INT64_MAX), &is_over, err) < 0)
		return -1;
	if (!is_over)
		return time_out(&waiting, args_text(args, "timeout"), err);
	print_arrivals(&waiting, args_has(args, "json"));
	return STATUS_OK;
}

const struct command cmd_wait = {
	.name = "wait",
	.summary = "Wait until sessions stop working, or reach a status",
	.description =
		"Without --status, any status but 'running' will do. A live agent counts as "
		"running until it has had its queued messages. With --any and no NAME, every "
		"session of this repository counts that is not idle. It prints the sessions "
		"that got there, each with its status. The exit status is 1 if time runs "
		"out, or if a session ends without reaching the status.",
	.examples = ARGV("sessions wait fix-login fix-search",
			 "sessions wait --any --status needs_input fix-login fix-search",
			 "sessions wait --status done --timeout 30m fix-login"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "status",
		  .value = VALUE_CHOICE,
		  .value_name = "STATUS",
		  .choices = status_names,
		  .repeats = true,
		  .help = "Wait for this status" },
		{ .name = "any", .help = "Return with the first session that gets there" },
		{ .name = "timeout", .value = VALUE_AGE, .help = "Give up after this long" },
		OPTION_JSON),
	.run = wait_run,
};
