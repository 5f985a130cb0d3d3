#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/ui/output.h"
#include "sessions/probe/attempt.h"

static int probe_inside_run(const struct args *args, struct error *err)
{
	bool allowed = false;

	if (attempt_make(args_operand(args), &allowed, err) < 0)
		return -1;
	output_line("%s", allowed ? "allowed" : "blocked");
	return STATUS_OK;
}

const struct command cmd_probe_inside = {
	.name = "__probe-inside",
	.summary = "Make one of the attempts of `probe`",
	.operand = OPERAND_TEXT,
	.hidden = true,
	.run = probe_inside_run,
};
