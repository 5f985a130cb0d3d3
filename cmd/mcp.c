#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/mcp/serve.h"

enum { DEFAULT_MAX_SESSIONS = 4 };

static int mcp_run(const struct args *args, struct error *err)
{
	int64_t max_live = args_number(args, "max-sessions", DEFAULT_MAX_SESSIONS);

	if (max_live < 1)
		return err_usage(err, "--max-sessions takes a number from 1 up");
	return serve_run((size_t)max_live, err);
}

const struct command cmd_mcp = {
	.name = "mcp",
	.summary = "Let your own agent hand out work, as a Model Context Protocol server",
	.description =
		"It serves on standard input and output. Its tools are new, list, show, send, "
		"wait, screen, diff, check, fork and stop. They act only on sandboxed "
		"sessions that this server has made, and cannot approve, answer a question, "
		"change a setting, remove or land. The sessions outlive the server.",
	.examples = ARGV("sessions mcp --max-sessions 8"),
	.options = OPTIONS({ .name = "max-sessions",
			     .value = VALUE_NUMBER,
			     .help = "Allow this many live sessions at a time, instead of 4" }),
	.run = mcp_run,
};
