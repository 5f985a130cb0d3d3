#include <stdio.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"

static void print_json(const struct work_summary *work)
{
	auto_json cJSON *object = json_object();

	json_add_string(object, "merge_base", work->changes.merge_base.hex);
	json_add_int(object, "commits", work->changes.commits);
	cJSON *files = json_add_array(object, "files");
	VEC_EACH(change, &work->changes) {
		cJSON *file = json_add_object(files, NULL);

		json_add_string(file, "path", change->path);
		json_add_string(file, "change", change_kind_name(change->kind));
	}
	describe_add_risks(object, work);
	json_add_string(object, "patch", work->patch.data);
	output_json(object);
}

static void print_names(const struct work_summary *work)
{
	static const struct table_column columns[] = { { 0 }, { 0 } };
	AUTO(table) table = TABLE(columns);

	VEC_EACH(change, &work->changes) {
		table_add(&table, change_kind_name(change->kind));
		table_add(&table, change->path);
	}
	table_print(&table);
}

static enum style style_of(const char *line)
{
	if (str_starts(line, "diff ") || str_starts(line, "+++ ") || str_starts(line, "--- "))
		return STYLE_BOLD;
	if (*line == '+' || *line == '-')
		return *line == '+' ? STYLE_GREEN : STYLE_RED;
	return *line == '@' ? STYLE_CYAN : STYLE_PLAIN;
}

/* In a pipe it stays exact, so that `git apply` takes it. */
static void print_patch(struct buf *patch)
{
	if (!output_is_screen()) {
		fwrite(buf_str(patch), 1, patch->len, stdout);
		return;
	}
	/* A NUL would hide the rest of the patch from its reader. */
	for (size_t i = 0; i < patch->len; i++)
		if (!patch->data[i])
			patch->data[i] = '\1';
	char *cursor = patch->data;
	for (const char *line; (line = str_next(&cursor, '\n'));) {
		auto_free char *safe = text_printable_lines(line);

		printf("%s%s%s\n", output_style(style_of(line)), safe, output_style(STYLE_PLAIN));
	}
}

static int diff_run(const struct args *args, struct error *err)
{
	bool names_only = args_has(args, "names");
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(work_summary) work = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    work_summary_take(&context.store, &session, !names_only, &work, err) < 0)
		return -1;
	if (args_has(args, "json")) {
		print_json(&work);
		return STATUS_OK;
	}
	if (!work.changes.len && output_width())
		output_note("Session %s has changed no file.", session.row.name);
	if (names_only)
		print_names(&work);
	else
		print_patch(&work.patch);
	describe_warn_of_risks(&work);
	return STATUS_OK;
}

const struct command cmd_diff = {
	.name = "diff",
	.summary = "Show all that a session has changed, committed or not",
	.description = "The patch runs from the merge base to the tree as it is, with untracked "
		       "files. Git runs in a sandbox for this, so it is safe on any session.\n"
		       "The merge base is with the session's own copy of its base branch, which "
		       "follows yours when "
		       "the session runs or is restored. Once that copy has the session's commits, "
		       "they no "
		       "longer count as changes, here or in `show`.",
	.operand = OPERAND_SESSION,
	.options = OPTIONS({ .name = "names", .help = "List the changed files, without a patch" },
			   OPTION_JSON),
	.run = diff_run,
};
