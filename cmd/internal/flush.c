#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "sessions/store/durable.h"

static int flush_run(const struct args *args, struct error *err)
{
	int64_t id = 0;

	if (context_parse_id(args_operand(args), &id, err) < 0)
		return -1;
	return durable_finish(args_text(args, "store"), id, err);
}

const struct command cmd_flush = {
	.name = DURABLE_COMMAND,
	.summary = "Get a new session's tree onto the disk",
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "store",
			     .value = VALUE_PATH,
			     .help = "The store that holds the session" }),
	.hidden = true,
	.run = flush_run,
};
