#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "cmd/ui/request_view.h"

static int approve_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(open_request) waiting = { 0 };

	if (context_open_store(&context, err) < 0 ||
	    approvals_find(&context.store, args_operand(args), &session, &waiting, err) < 0)
		return -1;
	auto_free char *text = request_view_text(&session, &waiting);
	output_note("%s", text);
	if (!args_has(args, "yes") && output_can_ask() && !output_confirm("Approve it?")) {
		error_set(err, ERROR_FAILURE, "request %s was not approved, and still waits",
			  waiting.id);
		return err_hint(err, "To turn it down: sessions reject %s", waiting.id);
	}
	if (approvals_answer(&session, waiting.id, APPROVALS_APPROVE, err) < 0)
		return -1;
	request_view_answer(&session, &waiting, "approved", args_has(args, "json"));
	return STATUS_OK;
}

const struct command cmd_approve = {
	.name = "approve",
	.summary = "Grant a request that waits",
	.description = "Shows the exact rights, folder and command, and on a terminal asks first. "
		       "The command's output goes to the agent. 'sessions requests' lists the ids.",
	.operand = OPERAND_REQUEST,
	.options = OPTIONS(OPTION_YES, OPTION_JSON),
	.run = approve_run,
};
