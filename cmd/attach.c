#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "cmd/ui/summary.h"
#include "sessions/run/task.h"

static int attach_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	struct client_result result = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    task_check_set_up(&context.store, &session, err) < 0 ||
	    (session.row.parked && output_can_ask()
		     ? task_wake(&context.store, &session, true, &result, err)
		     : client_attach(&context.store, &session, &result, err)) < 0)
		return -1;
	if (!result.is_detached)
		summary_print(&context.store, &session);
	return result.status;
}

const struct command cmd_attach = {
	.name = "attach",
	.summary = "Put this terminal on a session's running agent",
	.description =
		"Ctrl-\\ detaches, and so does closing the terminal; the agent goes on. A "
		"terminal that was attached before is detached. The exit status is 0 after "
		"detaching, the agent's own if it ends first, and 125 if there is nothing to "
		"attach to.",
	.examples = ARGV("sessions attach fix-login"),
	.operand = OPERAND_SESSION,
	.passes_status = true,
	.run = attach_run,
};
