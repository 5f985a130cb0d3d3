#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "cmd/ui/request_view.h"

static void print_request(const struct session *session, const struct open_request *waiting)
{
	auto_free char *text = request_view_text(session, waiting);

	output_line("%s\n  Answer:  sessions approve %s\n       or  sessions reject %s\n", text,
		    waiting->id, waiting->id);
}

static int requests_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) sessions = { 0 };
	auto_json cJSON *result = json_array();
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, args_has(args, "all"), &sessions, err) < 0)
		return -1;
	VEC_EACH(session, &sessions) {
		AUTO(open_requests) list = { 0 };
		auto_error problem = { 0 };

		if (approvals_list(&context.store, session, &list, &problem) < 0) {
			output_error(&problem);
			status = STATUS_FAILURE;
		}
		VEC_EACH(waiting, &list) {
			request_view_json(session, waiting, json_add_object(result, NULL));
			if (!args_has(args, "json"))
				print_request(session, waiting);
		}
	}
	if (args_has(args, "json"))
		output_json(result);
	else if (!result->child && status == STATUS_OK)
		output_note("No request is waiting.");
	return status;
}

const struct command cmd_requests = {
	.name = "requests",
	.summary = "List the requests that wait for an answer",
	.description = "Shows the exact rights, folder and command of each. The reason is the "
		       "agent's own claim.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS({ .name = "all", .letter = 'a', .help = "Cover every repository" },
			   OPTION_JSON),
	.run = requests_run,
};
