#include "sessions/agents/handoff.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"

static void print_json(const struct session *session, const struct handoff *handoff)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "name", session->row.name);
	json_add_string(object, "agent", handoff->agent);
	json_add_string(object, "conversation", handoff->id);
	json_add_string(object, "transcript", handoff->path);
	json_add_string(object, "command", handoff->command);
	json_add_bool(object, "changed", handoff->changed);
	output_json(object);
}

static void print_text(const struct session *session, const struct handoff *handoff)
{
	output_note(handoff->changed ? "Gave the conversation of %s back to %s."
				     : "Every turn of %s is with %s already.",
		    session->row.name, handoff->agent);
	if (session->row.state == STATE_READY)
		output_note("`sessions run %s` goes on from the session's own copy, without the "
			    "turns that you add outside.",
			    session->row.name);
	output_note("To bring it in again: sessions new --continue %s:%s", handoff->agent,
		    handoff->id);
	output_note("Resume it with this whole command, or it may keep the permissions that it had "
		    "inside the sandbox:");
	output_line("%s", handoff->command);
}

static int handoff_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(handoff) handoff = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	progress_show("Handing off", session.row.name, 0, 0);
	if (handoff_give(&context.store, &session, &handoff, err) < 0)
		return err_wrap(err, "cannot hand off '%s'", args_operand(args));
	if (args_has(args, "json"))
		print_json(&session, &handoff);
	else
		print_text(&session, &handoff);
	return STATUS_OK;
}

const struct command cmd_handoff = {
	.name = "handoff",
	.summary = "Return a conversation to the agent's own store",
	.description =
		"Copies the transcript of a Codex or Claude Code session, present or removed, "
		"and prints the command that resumes it outside. Refuses while the session "
		"runs, while another program has the conversation open, and if it has gone "
		"on in both places.",
	.examples = ARGV("sessions handoff fix-login"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = handoff_run,
};
