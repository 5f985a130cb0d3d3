#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/gateway/requests/agent_messages.h"
#include "sessions/messages/inbox.h"
#include "sessions/run/task.h"

/* Stops just past the limit, which inbox_check_text then explains. */
static int read_input(struct buf *text, struct error *err)
{
	char chunk[4096];
	ssize_t got = 0;

	if (output_can_ask())
		output_note("Type the message, and end it with Ctrl-D.");
	while (text->len <= INBOX_MAX_BYTES &&
	       (got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, chunk, sizeof(chunk)))) > 0)
		buf_add(text, chunk, (size_t)got);
	if (got < 0)
		return err_sys(err, "cannot read the message from standard input");
	if (strlen(buf_str(text)) != text->len)
		return err_set(err, "the message is not text: it holds a NUL byte");
	return 0;
}

static int read_text(const struct args *args, char **text, struct error *err)
{
	const char *given = args->operands.items[1];
	auto_buf input = { 0 };

	if (args_has(args, "cancel"))
		return given ? err_usage(err, "--cancel takes no text: --replace gives a new one")
			     : 0;
	if (!given && read_input(&input, err) < 0)
		return -1;
	*text = given ? str_dup(given) : buf_steal(&input);
	return 0;
}

static bool amends(const struct args *args)
{
	return args_has(args, "replace") || args_has(args, "cancel");
}

static int send_from_inside(const struct args *args, struct message_row *message, struct error *err)
{
	if (amends(args))
		return err_set(err, "only the user can replace or cancel a message, outside the "
				    "session: send another instead");
	return agent_messages_send(args_operand(args), message->text, message->steer, &message->id,
				   err);
}

static void say_if_it_waits(const struct store *store, const struct session *session,
			    const struct message_row *message)
{
	if (lock_is_held(store, LOCK_SETUP, session->row.id))
		return;
	if (!session->row.agent && !lock_is_held(store, LOCK_RUN, session->row.id))
		output_hint("The session has no agent. The message waits for:",
			    "sessions run %s --agent AGENT", session->row.name);
	else if (!lock_is_held(store, LOCK_RUN, session->row.id))
		output_note("No agent is running. The message waits for: sessions run %s",
			    session->row.name);
	else if (lock_is_held(store, LOCK_QUESTION, session->row.id))
		output_hint("The message waits until the agent's question is answered:",
			    "sessions send %s --answer TEXT", session->row.name);
	else if (lock_is_held(store, LOCK_DEAF, session->row.id))
		output_hint("The message waits, since the agent may not be at its prompt:",
			    "sessions screen %s", session->row.name);
	else if (!message->steer && !lock_is_held(store, LOCK_PROMPT, session->row.id) &&
		 !lock_is_held(store, LOCK_WORKING, session->row.id))
		output_note("The agent has reported no status yet, so the message waits until it "
			    "ends a turn.\nIf it sits at its prompt, cancel this one and send it "
			    "with --steer.");
}

static int send_from_host(const struct args *args, struct message_row *message, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	if (amends(args)) {
		message->id = args_number(args, message->text ? "replace" : "cancel", 0);
		return inbox_amend(&context.store, &session, message->id, message->text, err);
	}
	message->sender = str_dup(str_or(getenv(MESSAGE_SENDER_VARIABLE), NULL));
	if (task_send(&context.store, &session, message, err) < 0)
		return -1;
	if (!session.row.parked)
		say_if_it_waits(&context.store, &session, message);
	return 0;
}

static int answer(const struct args *args, const char *text, struct error *err)
{
	auto_json cJSON *json = json_object();
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };

	if (agent_socket_is_here())
		return err_set(err,
			       "only the user can answer an agent's question, outside the session");
	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    inbox_answer(&context.store, &session, text, err) < 0)
		return -1;
	json_add_null(json, "id");
	json_add_string(json, "state", "answered");
	if (args_has(args, "json"))
		output_json(json);
	return STATUS_OK;
}

static int send_run(const struct args *args, struct error *err)
{
	AUTO(message_row) message = { .steer = args_has(args, "steer") };
	auto_json cJSON *json = json_object();

	if (read_text(args, &message.text, err) < 0)
		return -1;
	if (args_has(args, "answer"))
		return answer(args, message.text, err);
	if ((agent_socket_is_here() ? send_from_inside : send_from_host)(args, &message, err) < 0)
		return -1;
	json_add_int(json, "id", message.id);
	json_add_string(json, "state",
			mail_state_name(message.text ? MAIL_QUEUED : MAIL_CANCELLED));
	if (args_has(args, "json"))
		output_json(json);
	else
		output_line("%lld", (long long)message.id);
	return STATUS_OK;
}

const struct command cmd_send = {
	.name = "send",
	.summary = "Queue a message for a session's agent, and print its id",
	.description =
		"Without TEXT, the message is read from standard input. Messages are delivered "
		"in order, each as its own turn, once the agent is at its prompt, or by "
		"'sessions run' if it has ended. None is typed while the agent waits for an "
		"answer. From inside a sandbox, only sessions named by --peer can be reached.",
	.examples =
		ARGV("sessions send fix-login 'Now add a test'",
		     "sessions send fix-login --steer 'Leave the schema alone'",
		     "sessions send fix-login --answer 1", "sessions send fix-login --cancel 12"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.second_operand = "TEXT",
	.options = OPTIONS(
		{ .name = "steer",
		  .excludes = ARGV("replace", "cancel"),
		  .help = "Deliver it now, in the middle of a turn" },
		{ .name = "answer",
		  .excludes = ARGV("steer", "replace", "cancel"),
		  .help = "Type it now, as the answer to the question on the screen; '' is Enter" },
		{ .name = "replace",
		  .value = VALUE_NUMBER,
		  .value_name = "ID",
		  .excludes = ARGV("cancel"),
		  .help = "Give a queued message this text; it keeps its place" },
		{ .name = "cancel",
		  .value = VALUE_NUMBER,
		  .value_name = "ID",
		  .help = "Drop a queued message" },
		OPTION_JSON),
	.run = send_run,
};
