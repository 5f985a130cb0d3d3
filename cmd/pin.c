/* `pin` and `unpin`. */
#include "sessions/lifecycle/pin.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"

static int set_pinned(const struct args *args, bool pinned, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    session_set_pinned(&context.store, &session, pinned, err) < 0)
		return -1;
	if (args_has(args, "json"))
		describe_print_json(&context.store, &session);
	else
		output_line("%s %s.", pinned ? "Pinned" : "Unpinned", session.row.name);
	return STATUS_OK;
}

static int pin_run(const struct args *args, struct error *err)
{
	return set_pinned(args, true, err);
}

static int unpin_run(const struct args *args, struct error *err)
{
	return set_pinned(args, false, err);
}

const struct command cmd_pin = {
	.name = "pin",
	.summary = "Protect a session from removal",
	.description = "Neither cleanup nor `rm --force` removes a pinned session.",
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = pin_run,
};

const struct command cmd_unpin = {
	.name = "unpin",
	.summary = "Let a pinned session be removed again",
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = unpin_run,
};
