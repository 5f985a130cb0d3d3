#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/editor.h"
#include "sessions/config/settings.h"

static int open_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(policy_flags) flags = { 0 };
	AUTO(work_summary) work = { 0 };
	auto_error unread = { 0 };
	int status = 0;

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    session_require_ready(&session, err) < 0 ||
	    session_flags_load(&session, &flags, err) < 0)
		return -1;
	if (work_summary_take(&context.store, &session, false, &work, &unread) < 0)
		output_warning("cannot tell which files your editor may run: %s", unread.message);
	describe_warn_of_risks(&work);
	if (flags.review && !args_has(args, "yes") &&
	    !output_confirm("This is untrusted code, and your editor has no sandbox. Open it?")) {
		error_set(err, ERROR_REFUSED,
			  "session '%s' holds untrusted code, and was not opened",
			  session.row.name);
		return err_hint(err, "Read it with 'sessions diff %s', or add --yes.",
				session.row.name);
	}
	if (editor_open(session.row.tree, session.space.common_dir, &status, err) < 0)
		return -1;
	return status ? err_set(err, "the editor ended with status %d", status) : STATUS_OK;
}

const struct command cmd_open = {
	.name = "open",
	.summary = "Open a session's tree in your editor",
	.description = "The editor is $VISUAL, $EDITOR or git's core.editor. It runs on the host, "
		       "so the changed files "
		       "that it may run are named first. A session under --review is opened only "
		       "once you confirm.",
	.examples = ARGV("sessions open fix-login"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_YES),
	.run = open_run,
};
