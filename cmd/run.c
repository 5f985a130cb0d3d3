#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/task_options.h"
#include "cmd/ui/summary.h"

static int run_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(task) task = { 0 };
	struct client_result result = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    task_from_args(args, &task, err) < 0 ||
	    task_prepare(&task, &context.store, &session, err) < 0 ||
	    task_start(&task, &context.store, &session, &result, err) < 0)
		return -1;
	if (!result.is_detached)
		summary_print(&context.store, &session);
	return result.status;
}

const struct command cmd_run = {
	.name = "run",
	.summary = "Start or resume a session's agent, or a shell, in its sandbox",
	.description =
		"A session has one run at a time, and how it ends becomes the session's "
		"status. Without CMD, its agent goes on with its conversation and takes the queued "
		"messages; without an agent, your shell starts. The exit status is the command's "
		"own, or 125 if it could not be started.",
	.examples =
		ARGV("sessions run fix-login", "sessions run fix-login --prompt 'Now add a test'",
		     "sessions run fix-login -- make test"),
	.operand = OPERAND_SESSION,
	.program = PROGRAM_OPTIONAL,
	.groups = OPTION_GROUPS(&task_option_group),
	.passes_status = true,
	.run = run_run,
};
