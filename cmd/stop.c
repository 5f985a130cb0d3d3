#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/supervisor/client.h"

static void print_json(const struct session *session, bool was_live)
{
	auto_json cJSON *result = json_object();

	json_add_string(result, "name", session->row.name);
	json_add_bool(result, "stopped", was_live);
	output_json(result);
}

static int stop_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	bool was_live = false;

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    client_stop(&context.store, &session, &was_live, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&session, was_live);
	else if (was_live)
		output_line("Stopped %s.", session.row.name);
	else
		output_line("Nothing is running in %s.", session.row.name);
	return STATUS_OK;
}

const struct command cmd_stop = {
	.name = "stop",
	.summary = "End everything that runs in a session",
	.description = "Its commands get SIGTERM, and SIGHUP if they have a terminal. What is left "
		       "after five seconds is killed. The tree and its commits stay, and the "
		       "session becomes idle.",
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = stop_run,
};
