#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/gateway/requests/agent_messages.h"
#include "sessions/messages/status_socket.h"

enum { INPUT_PATIENCE_MS = 200 };

/* A hook may leave its input open, and a terminal's belongs to the agent. */
static void read_what_comes(struct buf *input)
{
	struct pollfd readable = { .fd = STDIN_FILENO, .events = POLLIN };
	int64_t deadline = clock_ms() + INPUT_PATIENCE_MS;
	char chunk[16 * 1024];

	if (isatty(STDIN_FILENO))
		return;
	while (input->len < HOOK_MAX_BYTES) {
		int64_t left = deadline - clock_ms();
		ssize_t got = poll(&readable, 1, left > 0 ? (int)left : 0) > 0
				      ? read(STDIN_FILENO, chunk, sizeof(chunk))
				      : 0;

		if (got <= 0)
			return;
		buf_add(input, chunk, (size_t)got);
	}
}

static int notify_run(const struct args *args, struct error *err)
{
	const char *folder = getenv(STATUS_SOCKET_VARIABLE);
	auto_buf input = { 0 };
	AUTO(agent_report) report = { 0 };

	if (hook_parse_status(args_operand(args), &report.status, err) < 0)
		return -1;
	if (!folder && !agent_socket_is_here())
		return err_set(err,
			       "this command works only inside a session, whose status it sets");
	if (args->operands.len > 1)
		buf_add_str(&input, args->operands.items[1]);
	else
		read_what_comes(&input);
	agent_report_read(&report, buf_str(&input), input.len);
	return agent_socket_is_here() ? agent_messages_notify(&report, err)
				      : status_socket_report(folder, &report, err);
}

const struct command cmd_notify = {
	.name = "notify",
	.summary = "From inside a session, report what its agent is doing",
	.description =
		"STATUS is running, needs_input or active. An agent's hooks call this, and it "
		"prints nothing. If the hook's JSON, given as an argument or on standard "
		"input, names a conversation, that is the one which 'sessions run' resumes. With "
		"needs_input, the question is read from that JSON, or may be given as plain text.",
	.examples = ARGV("sessions notify needs_input 'Drop the old table?'"),
	.operand = OPERAND_STATUS,
	.choices = ARGV("running", "needs_input", "active"),
	.second_operand = "JSON",
	.run = notify_run,
};
