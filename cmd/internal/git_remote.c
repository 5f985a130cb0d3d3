#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/gateway/credentials/git_helper.h"

static int git_remote_run(const struct args *args, struct error *err)
{
	return git_helper_run(args_operand(args), err);
}

const struct command cmd_git_remote = {
	.name = "__git-remote",
	.summary = "Be git's helper for one remote, inside the sandbox",
	.operand = OPERAND_TEXT,
	.hidden = true,
	.run = git_remote_run,
};
