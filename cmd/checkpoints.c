#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"
#include "sessions/work/checkpoint.h"

static void add_json(cJSON *object, const struct checkpoint *checkpoint, int64_t position)
{
	json_add_int(object, "number", checkpoint->number);
	json_add_time(object, "created_at", checkpoint->created_at);
	json_add_string(object, "cause", checkpoint_cause_name(checkpoint->cause));
	json_add_string(object, "message", checkpoint->message);
	json_add_int(object, "files_changed", checkpoint->files_changed);
	json_add_bool(object, "current", checkpoint->number == position);
	json_add_bool(object, "kept", checkpoint->is_kept);
	json_add_strings(object, "left_out", &checkpoint->state.left_out);
}

static void print_table(const struct checkpoints *list)
{
	static const struct table_column columns[] = { { "NUMBER", .right = true },
						       { "AGE", .right = true },
						       { .title = "CAUSE" },
						       { "FILES", .right = true },
						       { "MESSAGE", .flexible = true } };
	AUTO(table) table = TABLE(columns);

	VEC_EACH(checkpoint, list) {
		table_add_owned(&table, str_format("%s%lld",
						   checkpoint->number == list->position ? "* " : "",
						   (long long)checkpoint->number));
		table_add_owned(&table, units_age(time(NULL) - checkpoint->created_at));
		table_add(&table, checkpoint_cause_name(checkpoint->cause));
		table_add_owned(&table, str_format("%lld", (long long)checkpoint->files_changed));
		table_add(&table, checkpoint->message);
	}
	table_print(&table);
}

static void name_left_out(const struct strv *left_out)
{
	auto_free char *paths = describe_paths(left_out);

	if (left_out->len)
		output_note("Left out, since they are masked, over 50 MB or repositories: %s",
			    paths);
}

static int save(const struct args *args, struct store *store, const struct session *session,
		struct error *err)
{
	AUTO(session_capture) now = { 0 };
	auto_json cJSON *object = json_object();

	progress_show("Saving", session->row.name, 0, 0);
	if (session_require_checkpoints(session, "save", err) < 0 ||
	    session_capture_take(&now, store, session, err) < 0 ||
	    session_capture_save(&now, store, CAUSE_SAVE, args_text(args, "message"), err) < 0)
		return -1;
	int64_t number = now.checkpoints.position;
	name_left_out(&now.capture.state.left_out);
	add_json(object, checkpoints_find(&now.checkpoints, number), number);
	if (args_has(args, "json"))
		output_json(object);
	else
		output_line("%lld", (long long)number);
	return STATUS_OK;
}

static int checkpoints_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(session_capture) now = { 0 };
	auto_json cJSON *array = json_array();
	const struct checkpoints *list = &now.checkpoints;

	if (args_has(args, "message") && !args_has(args, "save"))
		return err_usage(err, "--message goes with --save");
	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	if (args_has(args, "save"))
		return save(args, &context.store, &session, err);
	if (session.row.state != STATE_READY || session.space.direct
		    ? checkpoints_load(&session.space, &now.checkpoints, err) < 0
		    : session_capture_open(&now, &context.store, &session, err) < 0 ||
			      session_capture_load(&now, err) < 0)
		return -1;
	VEC_EACH(checkpoint, list)
		add_json(json_add_object(array, NULL), checkpoint, list->position);
	if (args_has(args, "json")) {
		output_json(array);
	} else if (list->len) {
		print_table(list);
		name_left_out(&list->items[list->len - 1].state.left_out);
	} else {
		output_note("Session %s has no checkpoints.", session.row.name);
	}
	return STATUS_OK;
}

const struct command cmd_checkpoints = {
	.name = "checkpoints",
	.summary = "List a session's checkpoints, or save one",
	.description = "A checkpoint holds the files, the index and HEAD. One is made, if anything "
		       "changed, when a run starts or ends, "
		       "when a turn ends, and before `undo` and `update`. The last 100 are kept, "
		       "and always those made by --save or before an undo.",
	.examples = ARGV("sessions checkpoints fix-login --save --message 'Before the rewrite'"),
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "save", .help = "Make one now, and print its number" },
			   { .name = "message", .value = VALUE_TEXT, .help = "What to call it" },
			   OPTION_JSON),
	.run = checkpoints_run,
};
