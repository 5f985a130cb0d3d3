#include "sessions/gateway/network/denials.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"

static const struct table_column columns[] = {
	{ .title = "LAST", .right = true },
	{ .title = "TIMES", .right = true, .optional = 1 },
	{ "KIND", .optional = 2 },
	{ .title = "WHAT", .flexible = true },
	{ .title = "BLOCKED BECAUSE", .wraps = true },
};

static const char *kind_name(const struct denial *denial)
{
	return denial->kind == DENIAL_PUSH ? "push" : "connection";
}

/* NULL if no flag would help. */
static char *allow_command(const struct session *session, const struct denial *denial)
{
	auto_free char *name = text_shell_word(session->row.name);
	auto_free char *domain = text_shell_word(denial->what);
	const char *colon = strrchr(denial->what, ':');
	int64_t port = 0;

	if (denial->kind == DENIAL_CONNECTION)
		return str_format("sessions allow %s --allow-domain %s", name, domain);
	if (denial->kind == DENIAL_LOOPBACK && colon && str_to_int(colon + 1, &port))
		return str_format("sessions allow %s --host-port %lld", name, (long long)port);
	return NULL;
}

static void print_json(const struct session *session, const struct denials *list)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(denial, list) {
		auto_free char *command = allow_command(session, denial);
		cJSON *object = json_add_object(array, NULL);

		json_add_string(object, "kind", kind_name(denial));
		json_add_string(object, "what", denial->what);
		json_add_string(object, "rule", denial->rule);
		json_add_int(object, "count", denial->count);
		json_add_time(object, "first_at", denial->first);
		json_add_time(object, "last_at", denial->last);
		json_add_string(object, "allow", command);
	}
	output_json(array);
}

static void print_table(const struct session *session, const struct denials *list)
{
	AUTO(table) table = TABLE(columns);
	const char *heading = "\nTo allow one:\n";

	VEC_EACH(denial, list) {
		table_add_owned(&table, units_age(time(NULL) - denial->last));
		table_add_owned(&table, str_format("%lld", (long long)denial->count));
		table_add(&table, kind_name(denial));
		table_add(&table, denial->what);
		table_add(&table, denial->rule);
	}
	table_print(&table);
	VEC_EACH(denial, list) {
		auto_free char *command = allow_command(session, denial);

		if (!command)
			continue;
		output_line("%s  %s", heading, command);
		heading = "";
	}
}

static int denials_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(denials) list = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    denials_load(&session.space, &list, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&session, &list);
	else if (list.len)
		print_table(&session, &list);
	else
		output_note("No connection or push of '%s' was blocked.", session.row.name);
	return STATUS_OK;
}

const struct command cmd_denials = {
	.name = "denials",
	.summary = "List the connections and pushes that a session was refused",
	.description = "Each is listed once, with its rule and how often it was tried, the latest "
		       "last. The names are the session's own choice: look before you allow one.",
	.examples = ARGV("sessions denials fix-login"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = denials_run,
};
