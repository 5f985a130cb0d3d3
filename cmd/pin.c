/* `pin` and `unpin`. */
#include "sessions/lifecycle/pin.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"

static int set_pinned(const struct args *args, bool pinned, struct error *err)
{
	auto_json cJSON *results = json_array();
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		auto_error failure = { 0 };

		if (session_set_pinned(&context.store, session, pinned, &failure) < 0) {
			output_error(&failure);
			status = STATUS_FAILURE;
		} else if (args_has(args, "json")) {
			describe_json_now(json_add_object(results, NULL), &context.store, session);
		} else {
			output_line("%s %s.", pinned ? "Pinned" : "Unpinned", session->row.name);
		}
	}
	if (args_has(args, "json"))
		output_json_results(results, args->operands.len);
	return status;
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
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(OPTION_JSON),
	.run = pin_run,
};

const struct command cmd_unpin = {
	.name = "unpin",
	.summary = "Let a pinned session be removed again",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(OPTION_JSON),
	.run = unpin_run,
};
