#include "sessions/finish/update.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"

static void add_json(cJSON *array, const struct session *session, const struct update *update)
{
	cJSON *object = json_add_object(array, NULL);

	json_add_string(object, "name", session->row.name);
	json_add_string(object, "action",
			update->conflicts.len ? "conflict"
					      : (update->behind ? "updated" : "up_to_date"));
	json_add_strings(object, "conflicts", &update->conflicts);
}

static void print_text(const struct session *session, const struct update *update)
{
	auto_free char *conflicts = describe_paths(&update->conflicts);
	const char *name = session->row.name;

	if (update->is_obstructed)
		output_line("Left %s as it is: %s would overwrite what is ignored or cannot be "
			    "saved: %s",
			    name, session->row.base, conflicts);
	else if (*conflicts)
		output_line("Left %s as it is: it conflicts with %s in %s", name, session->row.base,
			    conflicts);
	else if (update->behind)
		output_line("Updated %s with %zu commit%s of %s.", name, update->behind,
			    plural(update->behind), session->row.base);
	else
		output_line("%s is up to date.", name);
	if (*conflicts && update->asks_agent)
		describe_note_asked(session);
	else if (*conflicts)
		output_hint("To hand that to its agent:", "sessions update %s --ask-agent", name);
	else if (update->submodules.len)
		output_hint("A submodule has moved. To follow it:",
			    "sessions exec %s -- git submodule update --recursive", name);
}

static int update_run(const struct args *args, struct error *err)
{
	auto_json cJSON *object = json_object();
	cJSON *array = json_add_array(object, "sessions");
	bool all = args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	auto_strv names = { 0 };
	int status = STATUS_OK;

	if (all && args->operands.len)
		return err_usage(err, "--all takes no names");
	if ((!all && context_require_names(args, &names, err) < 0) ||
	    context_open(&context, err) < 0 ||
	    context_select(&context, &names, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		AUTO(update) update = { .merges = args_has(args, "merge"),
					.fetches = args_has(args, "fetch"),
					.asks_agent = args_has(args, "ask-agent") };
		auto_error failure = { 0 };

		if (all && (session->row.state != STATE_READY || session->space.direct))
			continue;
		progress_show("Updating", session->row.name, 0, 0);
		if (session_update(&context.store, session, &update, &failure) < 0)
			output_error(&failure);
		else if (args_has(args, "json"))
			add_json(array, session, &update);
		else
			print_text(session, &update);
		if (failure.message && failure.kind != ERROR_REFUSED)
			status = STATUS_FAILURE;
		else if ((failure.message || update.conflicts.len) && status == STATUS_OK)
			status = STATUS_REFUSED;
	}
	progress_clear();
	if (args_has(args, "json"))
		output_json(object);
	return status;
}

const struct command cmd_update = {
	.name = "update",
	.summary = "Rebase sessions on their base's tip, with their uncommitted work",
	.description = "The result is built in a tree aside. A conflict, or an ignored file in the "
		       "way, changes nothing and gives status 3. "
		       "It is refused while the agent is working, and `undo` takes it back.",
	.examples = ARGV("sessions update fix-login", "sessions update --all --fetch --ask-agent"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "all", .help = "Update every session of this repository" },
		{ .name = "merge", .help = "Merge the base, instead of rebasing" },
		{ .name = "fetch", .help = "Fetch from the remotes first, and go to the latest" },
		{ .name = "ask-agent", .help = "Queue a conflict for the agent" }, OPTION_JSON),
	.run = update_run,
};
