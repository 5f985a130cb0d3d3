#include "sessions/restore.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/describe.h"
#include "sessions/start.h"
#include "sessions/sync.h"

static int restore_run(const struct args *args, struct error *err)
{
	const char *name = args_text(args, "as");
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if ((name && start_check_name(name, err) < 0) || context_open(&context, err) < 0 ||
	    scope_resolve(&context.store, &context.scope, args_operand(args), PREFER_REMOVED,
			  &session, err) < 0 ||
	    session_restore(&context.store, &session, name, err) < 0)
		return -1;
	auto_free char *hold = session_sync_hold(&session);
	if (hold)
		output_warning("its branch waits: %s", hold);
	if (args_has(args, "json")) {
		describe_print_json(&context.store, &session);
	} else {
		output_note("Restored %s. To go on: sessions run %s", session.row.name,
			    session.row.name);
		output_path(session.row.tree);
	}
	return STATUS_OK;
}

const struct command cmd_restore = {
	.name = "restore",
	.summary = "Bring a removed session back at its old path",
	.description = "Its commits, branches, stashes, ignored files and home return, and after "
		       "`rm --force` its uncommitted work too. Caches and temp files do not.",
	.operand = OPERAND_REMOVED_SESSION,
	.options = OPTIONS({ .name = "as",
			     .value = VALUE_TEXT,
			     .value_name = "NAME",
			     .help = "Give it a new name, if its own has been reused" },
			   OPTION_JSON),
	.run = restore_run,
};
