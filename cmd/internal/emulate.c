#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/terminal/emulator.h"

static int emulate_run(UNUSED const struct args *args, struct error *err)
{
	return emulator_serve(err);
}

const struct command cmd_emulate = {
	.name = EMULATOR_COMMAND,
	.summary = "Be a terminal without a window",
	.hidden = true,
	.run = emulate_run,
};
