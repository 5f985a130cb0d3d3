#include "sessions/probe/probe.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/table.h"

static const char *word_for(bool allowed)
{
	return allowed ? "allowed" : "blocked";
}

static void print_json(const struct probe_results *results)
{
	auto_json cJSON *array = json_array();

	VEC_EACH(result, results) {
		cJSON *object = json_add_object(array, NULL);

		json_add_string(object, "check", result->check);
		json_add_string(object, "expected", word_for(result->expected));
		json_add_string(object, "actual", word_for(result->actual));
	}
	output_json(array);
}

static void print_table(const struct probe_results *results)
{
	static const struct table_column columns[] = { { "CHECK", .flexible = true },
						       { "EXPECTED", .optional = 1 },
						       { .title = "ACTUAL" },
						       { .title = "" } };
	AUTO(table) table = TABLE(columns);

	VEC_EACH(result, results) {
		bool agrees = result->expected == result->actual;

		table_add(&table, result->check);
		table_add(&table, word_for(result->expected));
		table_add(&table, word_for(result->actual));
		table_add_styled(&table, agrees ? STYLE_GREEN : STYLE_RED,
				 agrees ? "ok" : "MISMATCH");
	}
	table_print(&table);
}

static int run_probe(struct context *context, const char *name, struct probe_results *results,
		     struct error *err)
{
	AUTO(session) session = { 0 };

	if (!name && !context->scope.repo.common_dir)
		return err_set(err, "%s: name a session, or run this in one",
			       context->scope.why_none);
	if (!name)
		return probe(&context->store, &context->scope.repo, NULL, results, err);
	if (scope_resolve(&context->store, &context->scope, name, PREFER_PRESENT, &session, err) <
		    0 ||
	    session_require_ready(&session, err) < 0)
		return -1;
	struct repo repo = { .common_dir = session.row.host_git_dir,
			     .path = session.row.repo_path,
			     .git_dir = session.row.host_git_dir };
	return probe(&context->store, &repo, &session, results, err);
}

static int probe_run(const struct args *args, struct error *err)
{
	AUTO(probe_results) results = { 0 };
	AUTO(context) context = { 0 };

	progress_show("Probing", str_or(args_operand(args), "the sandbox"), 0, 0);
	if (context_open(&context, err) < 0 ||
	    run_probe(&context, args_operand(args), &results, err) < 0)
		return -1;
	if (args_has(args, "json"))
		print_json(&results);
	else
		print_table(&results);
	if (results.open)
		output_warning("there is no sandbox, so the whole machine is open");
	VEC_EACH(result, &results)
		if (result->expected != result->actual)
			return STATUS_FAILURE;
	return STATUS_OK;
}

const struct command cmd_probe = {
	.name = "probe",
	.summary = "Prove the sandbox by trying to get out of it",
	.description =
		"Starts sandboxes with the session's policy, or without NAME with that of a new "
		"session, and tries files, sockets and destinations from inside. It uses only "
		"canaries and listeners of its own, and changes none of your files. The status "
		"is 1 if any result is not what the policy promises.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_OPTIONAL,
	.options = OPTIONS(OPTION_JSON),
	.run = probe_run,
};
