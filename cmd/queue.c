#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"
#include "sessions/messages/inbox.h"

static void print_json(const struct message_rows *messages)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(message, messages) {
		cJSON *object = json_add_object(array, NULL);

		json_add_int(object, "id", message->id);
		json_add_string(object, "text", message->text);
		json_add_string(object, "state", mail_state_name(message->state));
		json_add_bool(object, "steer", message->steer);
		json_add_string(object, "sender", message->sender);
		json_add_time(object, "created_at", message->created_at);
		json_add_time(object, "delivered_at", message->delivered_at);
		if (message->predates_confirming)
			json_add_null(object, "confirmed");
		else
			json_add_bool(object, "confirmed", message->confirmed);
	}
	output_json(array);
}

static void print_table(const struct message_rows *messages)
{
	static const struct table_column columns[] = {
		{ "ID", .right = true },
		{ .title = "STATE" },
		{ "AGE", .right = true, .optional = 2 },
		{ "FROM", .optional = 1 },
		{ "TEXT", .flexible = true },
	};
	AUTO(table) table = TABLE(columns);
	bool has_doubts = false;

	VEC_EACH(message, messages) {
		table_add_owned(&table, str_format("%lld", (long long)message->id));
		bool is_doubtful = message->state == MAIL_DONE && !message->confirmed &&
				   !message->predates_confirming;

		has_doubts = has_doubts || is_doubtful;
		table_add_owned(&table, str_format("%s%s%s", mail_state_name(message->state),
						   is_doubtful ? ", unconfirmed" : "",
						   message->steer ? ", steers" : ""));
		table_add_owned(&table, units_age(time(NULL) - message->created_at));
		table_add(&table, message->sender);
		table_add(&table, str_trim(message->text));
	}
	table_print(&table);
	if (has_doubts)
		output_note("An unconfirmed message was passed on, but the agent gave no sign of "
			    "taking it.");
}

static int queue_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(message_rows) messages = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    inbox_list(&context.store, &session, &messages, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&messages);
	else if (messages.len)
		print_table(&messages);
	else
		output_note("No messages. 'sessions send %s TEXT' queues one.", session.row.name);
	return STATUS_OK;
}

const struct command cmd_queue = {
	.name = "queue",
	.summary = "List a session's messages",
	.description = "Oldest first. Each is queued, processing, done or cancelled. It is "
		       "confirmed once the agent has shown that it took it.",
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = queue_run,
};
