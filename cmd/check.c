#include "sessions/finish/check.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"

static void report(const struct session *session, const struct check_result *result, cJSON *array)
{
	progress_clear();
	if (!array) {
		describe_print_output(result->output);
		output_line("%s %s%s", session->row.name,
			    result->passed ? "passed" : "failed: ", str_or(result->failure, ""));
		return;
	}
	cJSON *object = json_add_object(array, NULL);
	json_add_string(object, "name", session->row.name);
	json_add_string(object, "check", result->passed ? "passed" : "failed");
	json_add_string(object, "detail", result->failure);
	json_add_string(object, "output", result->output);
}

static int check_run(const struct args *args, struct error *err)
{
	auto_json cJSON *object = json_object();
	cJSON *array = args_has(args, "json") ? json_add_array(object, "sessions") : NULL;
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list) {
		AUTO(check_result) result = { 0 };
		AUTO(config) config = { 0 };

		if (check_load_settings(&context.store, session, &config, err) < 0)
			return -1;
		if (!config.check.len) {
			error_set(err, ERROR_FAILURE, "no `check` commands are set");
			return err_hint(
				err,
				"Set them, for example: sessions config set check 'make test'");
		}
		progress_show("Checking", session->row.name, 0, 0);
		if (check_session(&context.store, session, &config, &result, err) < 0)
			return -1;
		report(session, &result, array);
		status = result.passed ? status : STATUS_FAILURE;
	}
	if (array)
		output_json(object);
	return status;
}

const struct command cmd_check = {
	.name = "check",
	.summary = "Run the `check` commands on sessions' work, and store the verdict",
	.description = "They run after `setup` on a copy of the work, uncommitted files included, "
		       "in a sandbox with a fresh home and no credentials. "
		       "The status is 1 if one fails.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS(OPTION_JSON),
	.run = check_run,
};
