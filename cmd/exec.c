#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "sessions/supervisor/client.h"

static int exec_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	int status = 0;

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    client_exec_last(&context.store, &session, strv_argv(&args->program), &status, err) < 0)
		return -1;
	return status;
}

const struct command cmd_exec = {
	.name = "exec",
	.summary = "Run any other command in a session's sandbox",
	.description = "If the session is live, the command joins its sandbox and sees its "
		       "processes and ports. It starts in the current folder if that is in the "
		       "session's tree, else at the tree's root. Nothing is added to standard "
		       "output. The exit status is the command's own, or 125 if it could not be "
		       "started.",
	.examples = ARGV("sessions exec fix-login -- git log --oneline"),
	.operand = OPERAND_SESSION,
	.program = PROGRAM_REQUIRED,
	.passes_status = true,
	.run = exec_run,
};
