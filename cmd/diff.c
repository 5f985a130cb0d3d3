#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/patch.h"
#include "sessions/work/compare.h"

static void print_json(const struct work_summary *work)
{
	const struct changes *changes = &work->changes;
	auto_json cJSON *object = json_object();

	json_add_string(object, "merge_base", str_or(changes->merge_base.hex, NULL));
	json_add_int(object, "commits", changes->commits);
	cJSON *files = json_add_array(object, "files");
	VEC_EACH(change, changes) {
		cJSON *file = json_add_object(files, NULL);

		json_add_string(file, "path", change->path);
		json_add_string(file, "change", change_kind_name(change->kind));
	}
	describe_add_risks(object, work);
	json_add_strings(object, "not_shown", &work->unshown);
	json_add_string(object, "patch",
			changes->wants_patch ? str_or(changes->patch.data, "") : NULL);
	output_json(object);
}

static int compare(struct context *context, const struct args *args, const struct session *session,
		   struct work_summary *work, struct error *err)
{
	const char *other = args->operands.len > 1 ? args->operands.items[1] : NULL;
	bool by_turn = args_has(args, "last-turn") || args_has(args, "since");
	AUTO(session) second = { 0 };

	VEC_EACH(path, &args->program)
		if (**path == '/' || path_within(*path, ".."))
			return err_usage(err, "'%s' is outside the tree: paths start at its top",
					 *path);
	if (other && by_turn)
		return err_usage(err, "--last-turn and --since take one session");
	if (args_number(args, "since", 1) < 1)
		return err_usage(err, "--since takes the number of a checkpoint");
	if (by_turn)
		return compare_since(&context->store, session, args_number(args, "since", 0),
				     &work->changes, err);
	if (!other)
		return work_summary_take(&context->store, session, work->changes.wants_patch, work,
					 err);
	if (context_resolve(context, other, PREFER_PRESENT, &second, err) < 0)
		return err_hint(err, "Paths go after '--'.");
	return compare_sessions(&context->store, session, &second, &work->changes, err);
}

static int diff_run(const struct args *args, struct error *err)
{
	enum patch_form form = args_has(args, "names")
				       ? PATCH_NAMES
				       : (args_has(args, "stat") ? PATCH_STAT : PATCH_WHOLE);
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(work_summary) work = { .changes = { .paths = &args->program,
						 .wants_patch = form == PATCH_WHOLE } };

	if (context_open_session(&context, args_operand(args), &session, err) < 0)
		return -1;
	progress_show("Comparing", session.row.name, 0, 0);
	if (compare(&context, args, &session, &work, err) < 0)
		return -1;
	progress_clear();
	if (args_has(args, "json")) {
		print_json(&work);
		return STATUS_OK;
	}
	if (!work.changes.len && output_width())
		output_note(oid_is_set(&work.changes.merge_base) && !args->program.len
				    ? "Session %s has changed no file."
				    : "No file of %s differs.",
			    session.row.name);
	patch_show(&work.changes, form, session.space.common_dir);
	auto_free char *unshown = describe_paths(&work.unshown);
	if (*unshown && form != PATCH_NAMES)
		output_warning("these have changed too, but are masked or over 50 MB: %s", unshown);
	describe_warn_of_risks(&work);
	return STATUS_OK;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Show all that a session has changed, committed or not",
	.description =
		"The patch runs from the merge base with your copy of the base to the tree as it "
		"is, with untracked files. "
		"The session's own refs, config, index flags and exclude file have no say in it. "
		"With a second session, it runs from the first one's tree to that one's. Paths "
		"start at the top of the tree.",
	.examples = ARGV("sessions diff fix-login --stat",
			 "sessions diff fix-login --last-turn -- src", "sessions diff try-1 try-2"),
	.operand = OPERAND_SESSION,
	.second_operand = "OTHER",
	.program = PROGRAM_PATHS,
	.options = OPTIONS(
		{ .name = "names",
		  .excludes = ARGV("stat"),
		  .help = "List the changed files, without a patch" },
		{ .name = "stat", .help = "Count the changed lines of each file" },
		{ .name = "last-turn",
		  .excludes = ARGV("since"),
		  .help = "Only since the last turn that changed anything began" },
		{ .name = "since", .value = VALUE_NUMBER, .help = "Only since this checkpoint" },
		OPTION_JSON),
	.run = diff_run,
};
