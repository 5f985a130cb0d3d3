#include "sessions/finish/undo.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"

static void print_json(const struct session *session, const struct undo *undo)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "name", session->row.name);
	json_add_int(object, "checkpoint", undo->to);
	json_add_int(object, "redo", undo->redo);
	json_add_strings(object, "changed", &undo->report.changed);
	json_add_strings(object, "left_alone", &undo->report.blocked);
	output_json(object);
}

static int undo_run(const struct args *args, struct error *err)
{
	AUTO(undo) undo = { .to = args_number(args, "to", 0) };
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if (args_has(args, "to") && undo.to < 1)
		return err_usage(err, "--to takes the number of a checkpoint");
	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	progress_show("Rewinding", session.row.name, 0, 0);
	if (session_undo(&context.store, &session, &undo, err) < 0)
		return -1;
	auto_free char *changed = describe_paths(&undo.report.changed);
	auto_free char *blocked = describe_paths(&undo.report.blocked);
	if (*blocked)
		output_warning("these stay as they are, since what is there could not be saved: %s",
			       blocked);
	VEC_EACH(note, &undo.report.notes)
		output_note("%s", *note);
	describe_warn_of_hold(&session);
	if (args_has(args, "json")) {
		print_json(&session, &undo);
		return STATUS_OK;
	}
	output_note("Session %s is back at checkpoint %lld%s%s.", session.row.name,
		    (long long)undo.to, *changed ? ": " : "", changed);
	output_line("To undo this: sessions undo %s --to %lld", session.row.name,
		    (long long)undo.redo);
	return STATUS_OK;
}

const struct command cmd_undo = {
	.name = "undo",
	.summary = "Put a session's files, index and HEAD back to a checkpoint",
	.description = "It goes one step back, and further each time. It first saves the tree as "
		       "it is, so it can itself be undone. "
		       "Ignored files stay, and so does what could not be saved. It is refused "
		       "while the agent is working.",
	.examples = ARGV("sessions undo fix-login", "sessions undo fix-login --to 3"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.options = OPTIONS({ .name = "to", .value = VALUE_NUMBER, .help = "Go to this checkpoint" },
			   OPTION_JSON),
	.run = undo_run,
};
