#include "sessions/terminal/screen.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/supervisor/last_screen.h"

static int screen_run(const struct args *args, struct error *err)
{
	auto_json cJSON *object = json_object();
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	auto_strv lines = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    session_screen(&context.store, &session, 0, &lines, err) < 0)
		return -1;
	VEC_EACH(line, &lines) {
		str_take(line, screen_plain_line(*line));
		if (!args_has(args, "json"))
			output_line("%s", *line);
	}
	json_add_string(object, "name", session.row.name);
	json_add_strings(object, "lines", &lines);
	if (args_has(args, "json"))
		output_json(object);
	else if (!lines.len)
		output_note("Session %s has shown nothing yet.", session.row.name);
	return STATUS_OK;
}

const struct command cmd_screen = {
	.name = "screen",
	.summary = "Print what a session's terminal shows now, as plain text",
	.description = "After the run has ended, that is its last screen. For a headless run, it "
		       "is the end of the log.",
	.examples = ARGV("sessions screen fix-login"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = screen_run,
};
