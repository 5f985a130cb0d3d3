#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "sessions/supervisor/supervisor.h"

static int supervise_run(const struct args *args, struct error *err)
{
	int64_t id = 0;

	if (context_parse_id(args_operand(args), &id, err) < 0)
		return -1;
	return supervisor_run(args_text(args, "store"), id, err);
}

const struct command cmd_supervise = {
	.name = SUPERVISOR_COMMAND,
	.summary = "Hold the sandbox of a live session",
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "store",
			     .value = VALUE_PATH,
			     .help = "The store that holds the session" }),
	.hidden = true,
	.run = supervise_run,
};
