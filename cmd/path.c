#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"

static int path_run(const struct args *args, struct error *err)
{
	auto_json cJSON *object = json_object();
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    session_require_ready(&session, err) < 0)
		return -1;
	json_add_string(object, "name", session.row.name);
	json_add_string(object, "path", session.row.tree);
	if (args_has(args, "json"))
		output_json(object);
	else
		output_path(session.row.tree);
	return STATUS_OK;
}

const struct command cmd_path = {
	.name = "path",
	.summary = "Print the path of a session's tree",
	.examples = ARGV("cd \"$(sessions path fix-login)\""),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = path_run,
};
