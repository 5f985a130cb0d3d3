#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"
#include "sessions/finish/check.h"
#include "sessions/run/tries.h"
#include "sessions/work/outlook.h"

/* The name that tries were started under stands for them all. */
static int select_sessions(struct context *context, const struct strv *given, struct sessions *list,
			   struct error *err)
{
	auto_strv names = { 0 };

	VEC_EACH(name, given) {
		AUTO(sessions) tries = { 0 };

		if (tries_find(&context->store, context->scope.repo_id, *name, &tries, err) < 0)
			return -1;
		VEC_EACH(try, &tries)
			strv_add(&names, try->row.name);
		if (!tries.len)
			strv_add(&names, *name);
	}
	return context_select(context, &names, false, list, err);
}

/* One that is still at work would have its verdict outdated at once. */
static void check_if_due(struct store *store, const struct session *session)
{
	enum status status = session_status(store, session, &(struct tree_users){ 0 }, NULL);
	const char *verdict = session->row.outlook.check;
	AUTO(check_result) result = { 0 };
	auto_error failure = { 0 };
	AUTO(config) config = { 0 };

	if (session->row.state != STATE_READY || session->space.direct ||
	    status == SESSION_RUNNING || status == SESSION_NEEDS_INPUT ||
	    (verdict && !str_eq(verdict, "stale")))
		return;
	if (check_load_settings(store, session, &config, &failure) < 0 ||
	    (config.check.len && check_session(store, session, &config, &result, &failure) < 0))
		output_warning("cannot check '%s': %s", session->row.name, failure.message);
}

static int64_t seconds_of(const struct session_row *row, enum status status)
{
	time_t end = describe_is_waiting(row, status) ? row->wait.since : time(NULL);
	bool runs = row->run == RUN_STARTED && status_protects(status) && row->run_began_at;

	return row->run_seconds + (runs && end > row->run_began_at ? end - row->run_began_at : 0);
}

static void add_row(struct table *table, const struct session_row *row, enum status status)
{
	const struct outlook_row *outlook = &row->outlook;

	table_add(table, row->name);
	table_add(table, row->agent);
	table_add_styled(table, describe_status_style(status), status_names[status]);
	table_add_owned(table, units_age(seconds_of(row, status)));
	table_add_owned(table, outlook->is_known
				       ? str_format("+%lld -%lld", (long long)outlook->lines_added,
						    (long long)outlook->lines_removed)
				       : NULL);
	table_add_owned(table,
			outlook->is_known ? str_format("%lld", (long long)outlook->ahead) : NULL);
	table_add_owned(table, outlook->uncommitted
				       ? str_format("%lld", (long long)outlook->uncommitted)
				       : NULL);
	table_add_styled(table, str_eq(outlook->check, "failed") ? STYLE_RED : STYLE_PLAIN,
			 outlook->check);
}

static void print(const struct store *store, const struct sessions *list, bool as_json)
{
	static const struct table_column columns[] = {
		{ .title = "NAME", .flexible = true },
		{ .title = "AGENT", .sparse = true },
		{ .title = "STATUS" },
		{ .title = "TIME", .right = true },
		{ .title = "LINES", .right = true },
		{ .title = "COMMITS", .right = true, .optional = 1 },
		{ .title = "UNCOMMITTED", .right = true, .sparse = true, .optional = 2 },
		{ .title = "CHECK" },
	};
	auto_json cJSON *array = json_array();
	AUTO(table) table = TABLE(columns);
	AUTO(tree_users) users = { 0 };

	status_scan(store, &users);
	VEC_EACH(session, list) {
		enum status status = session_status(store, session, &users, NULL);
		cJSON *object = json_add_object(array, NULL);

		describe_json(object, session, status);
		json_add_int(object, "seconds", seconds_of(&session->row, status));
		if (session->row.outlook.is_known) {
			json_add_int(object, "lines_added", session->row.outlook.lines_added);
			json_add_int(object, "lines_removed", session->row.outlook.lines_removed);
		}
		add_row(&table, &session->row, status);
	}
	if (as_json)
		output_json(array);
	else
		table_print(&table);
}

static int compare_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	struct store *store = &context.store;

	if (context_open(&context, err) < 0 ||
	    select_sessions(&context, &args->operands, &list, err) < 0)
		return -1;
	progress_show("Reading", "their work", 0, 0);
	outlook_refresh(store, &list);
	VEC_EACH(session, &list) {
		progress_show("Checking", session->row.name, (size_t)(session - list.items),
			      list.len);
		if (!args_has(args, "no-check") &&
		    session_load(store, session->row.id, session, NULL) == 0)
			check_if_due(store, session);
		if (session_load(store, session->row.id, session, err) < 0)
			return -1;
	}
	progress_clear();
	print(store, &list, args_has(args, "json"));
	return STATUS_OK;
}

const struct command cmd_compare = {
	.name = "compare",
	.summary = "Put sessions side by side, with their checks",
	.description =
		"The NAME that `new --tries` was given stands for all of its tries. The `check` "
		"commands run on each session that has finished and has no current verdict. "
		"The time is that of its runs, each up to its last wait.",
	.examples = ARGV("sessions compare fix-login", "sessions compare fix-login-1 other-way"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS({ .name = "no-check", .help = "Only show the verdicts that are stored" },
			   OPTION_JSON),
	.run = compare_run,
};
