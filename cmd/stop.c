#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/supervisor/client.h"

static int stop_run(const struct args *args, struct error *err)
{
	auto_json cJSON *results = json_array();
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		auto_error failure = { 0 };
		bool was_live = false;

		progress_show("Stopping", session->row.name, (size_t)(session - list.items),
			      list.len);
		if (client_stop(&context.store, session, &was_live, &failure) < 0) {
			output_error(&failure);
			status = STATUS_FAILURE;
			continue;
		}
		cJSON *result = json_add_object(results, NULL);
		json_add_string(result, "name", session->row.name);
		json_add_bool(result, "stopped", was_live);
		if (!args_has(args, "json"))
			output_line(was_live ? "Stopped %s." : "Nothing is running in %s.",
				    session->row.name);
	}
	if (args_has(args, "json"))
		output_json_results(results, args->operands.len);
	return status;
}

const struct command cmd_stop = {
	.name = "stop",
	.summary = "End everything that runs in a session",
	.description = "Its commands get SIGTERM, and SIGHUP if they have a terminal. What is left "
		       "after five seconds is killed. The tree and its commits stay, and the "
		       "session becomes idle.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(OPTION_JSON),
	.run = stop_run,
};
