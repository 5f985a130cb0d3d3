#include "sessions/gateway/audit.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"

static time_t time_of(const struct audit_entry *entry)
{
	return (time_t)(entry->time_us / 1000 / 1000);
}

static void print_json(const struct audit *audit)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(entry, audit) {
		cJSON *object = json_add_object(array, NULL);

		json_add_time(object, "time", time_of(entry));
		json_add_string(object, "kind", entry->kind);
		json_add_string(object, "target", entry->target);
		json_add_bool(object, "allowed", entry->allowed);
	}
	output_json(array);
}

static void print_table(const struct audit *audit)
{
	static const struct table_column columns[] = { { .title = "TIME" },
						       { .title = "KIND" },
						       { .title = "RESULT" },
						       { "TARGET", .wraps = true } };
	AUTO(table) table = TABLE(columns);

	VEC_EACH(entry, audit) {
		table_add_owned(&table, units_time(time_of(entry)));
		table_add(&table, entry->kind);
		table_add_styled(&table, entry->allowed ? STYLE_PLAIN : STYLE_RED,
				 entry->allowed ? "allowed" : "refused");
		table_add(&table, entry->target);
	}
	table_print(&table);
}

static int audit_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(audit) audit = { 0 };
	bool has_gap = false;

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    audit_load(&session.space, &audit, &has_gap, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&audit);
	else if (audit.len)
		print_table(&audit);
	else if (session.row.sandboxed)
		output_note("Nothing is on record as having left '%s', or as refused.",
			    session.row.name);
	if (!session.row.sandboxed)
		output_warning("session '%s' has no sandbox, so nothing that it does is recorded",
			       session.row.name);
	if (has_gap)
		output_warning("the oldest entries have made room for newer ones");
	return STATUS_OK;
}

const struct command cmd_audit = {
	.name = "audit",
	.summary = "List what left a session's sandbox, or was refused",
	.description = "Connections, pushes, fetches, signatures and requests, oldest first, "
		       "without their content. "
		       "A connection to the same place is listed once a minute. The record "
		       "outlasts the session's removal.",
	.examples = ARGV("sessions audit fix-login"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS(OPTION_JSON),
	.run = audit_run,
};
