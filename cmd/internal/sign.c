#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/gateway/requests/signing.h"

static int sign_run(UNUSED const struct args *args, struct error *err)
{
	return signing_run(err);
}

const struct command cmd_sign = {
	.name = SIGNING_COMMAND,
	.summary = "Be git's signing program, inside the sandbox",
	.hidden = true,
	.run = sign_run,
};
