#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/summary.h"
#include "sessions/supervisor/client.h"

static int run_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	int status = 0;

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    client_run(&context.store, &session, CLIENT_RUN, strv_argv(&args->program), &status,
		       err) < 0)
		return -1;
	summary_print(&context.store, &session);
	return status;
}

const struct command cmd_run = {
	.name = "run",
	.summary = "Start a session's agent, or a shell, in its sandbox",
	.description = "A session has one run at a time, and how it ends becomes the session's "
		       "status. Without CMD, your shell starts. The exit status is the command's "
		       "own, or 125 if it could not be started.",
	.examples = ARGV("sessions run fix-login", "sessions run fix-login -- make test"),
	.operand = OPERAND_SESSION,
	.program = PROGRAM_OPTIONAL,
	.passes_status = true,
	.run = run_run,
};
