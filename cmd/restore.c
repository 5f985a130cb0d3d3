#include "sessions/lifecycle/restore.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "sessions/lifecycle/start.h"
#include "sessions/run/setup.h"
#include "sessions/store/measure.h"

static int restore_one(struct context *context, const char *wanted, const char *new_name,
		       struct session *session, struct error *err)
{
	const struct repo *here = &context->scope.repo;

	progress_show("Restoring", wanted, 0, 0);
	if (context_resolve(context, wanted, PREFER_REMOVED, session, err) < 0 &&
	    !restore_find_homeless(&context->store, here, wanted, session))
		return -1;
	error_free(err);
	if (session_restore(&context->store, session, here, new_name, err) < 0)
		return -1;
	progress_clear();
	describe_warn_of_hold(session);
	return setup_again(&context->store, session, err);
}

static void report(struct store *store, struct session *session, bool json)
{
	if (json) {
		session_measure(store, session, NULL);
		describe_print_json(store, session);
		return;
	}
	output_note("Restored %s.", session->row.name);
	output_hint("To go on:", "sessions run %s", session->row.name);
	output_path(session->row.tree);
}

static int restore_run(const struct args *args, struct error *err)
{
	const char *new_name = args_text(args, "as");
	AUTO(context) context = { 0 };
	int status = STATUS_OK;

	if (new_name && args->operands.len > 1)
		return err_usage(err, "--as names one session: restore the others apart from it");
	if ((new_name && names_check(new_name, err) < 0) || context_open(&context, err) < 0)
		return -1;
	VEC_EACH(name, &args->operands) {
		AUTO(session) session = { 0 };
		auto_error failure = { 0 };

		if (restore_one(&context, *name, new_name, &session, &failure) == 0) {
			report(&context.store, &session, args_has(args, "json"));
			continue;
		}
		output_error(&failure);
		status = failure.kind == ERROR_REFUSED ? STATUS_REFUSED : STATUS_FAILURE;
	}
	return status;
}

const struct command cmd_restore = {
	.name = "restore",
	.summary = "Bring removed sessions back at their old paths",
	.description = "Its commits, branches, stashes, ignored files and home return, and after "
		       "`rm --force` its uncommitted work too. What removal named as dropped does "
		       "not. Each "
		       "session gets one line: its path, or with --json its object.",
	.operand = OPERAND_REMOVED_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS({ .name = "as",
			     .value = VALUE_TEXT,
			     .value_name = "NAME",
			     .help = "Give it a new name, if its own has been reused" },
			   OPTION_JSON),
	.run = restore_run,
};
