#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/request_view.h"

static int reject_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(open_request) waiting = { 0 };

	if (context_open_store(&context, err) < 0 ||
	    approvals_find(&context.store, args_operand(args), &session, &waiting, err) < 0 ||
	    approvals_answer(&session, waiting.id, APPROVALS_REJECT, err) < 0)
		return -1;
	request_view_answer(&session, &waiting, "rejected", args_has(args, "json"));
	return STATUS_OK;
}

const struct command cmd_reject = {
	.name = "reject",
	.summary = "Turn down a request that waits",
	.description =
		"Nothing is granted or run, and the agent is told. 'sessions requests' lists "
		"the ids.",
	.operand = OPERAND_REQUEST,
	.options = OPTIONS(OPTION_JSON),
	.run = reject_run,
};
