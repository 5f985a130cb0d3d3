#include "base/units.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/describe.h"
#include "cmd/outcomes.h"

static int refuse(const struct assessment *result, struct error *err)
{
	const char *name = result->session->row.name;
	auto_free char *remedy = describe_remedy(result->verdict, name);

	error_set(err, ERROR_REFUSED, "session '%s' stays: %s", name, assessment_detail(result));
	return remedy ? err_hint(err, "%s", remedy) : -1;
}

static int remove_one(struct store *store, struct assessment *result, bool force,
		      struct outcomes *outcomes, struct error *err)
{
	/* Force saves what is unsaved; it overrides neither protection nor doubt. */
	if (force && (result->verdict == KEEP_UNCOMMITTED || result->verdict == KEEP_UNFETCHED))
		result->verdict = REMOVE_UNMERGED;
	cleanup_act(store, result, force, outcomes);
	return verdict_removes(result->verdict) ? 0 : refuse(result, err);
}

static void print_removed(const struct outcomes *outcomes)
{
	VEC_EACH(outcome, outcomes) {
		const char *name = outcome->assessment->session->row.name;
		auto_free char *freed = units_size(outcome->bytes);

		if (outcome->action == ACTION_REMOVED)
			output_line("Removed %s and freed %s. To undo: sessions restore %s", name,
				    freed, name);
	}
}

static int rm_run(const struct args *args, struct error *err)
{
	bool force = args_has(args, "force");
	struct assess_request request = { .rules.unmerged = true,
					  .fetch = force ? FETCH_NOW : FETCH_NEVER };
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(assessments) results = { 0 };
	AUTO(outcomes) outcomes = { 0 };
	int status = STATUS_OK;

	if (context_open(&context, err) < 0 ||
	    context_select(&context, &args->operands, false, &list, err) < 0)
		return -1;
	VEC_EACH(session, &list)
		if (session_require_ready(session, err) < 0)
			return -1;
	assess(&context.store, &list, &request, &results);
	VEC_EACH(result, &results) {
		auto_error failure = { 0 };

		if (result->gone ||
		    remove_one(&context.store, result, force, &outcomes, &failure) == 0)
			continue;
		output_error(&failure);
		status = STATUS_REFUSED;
	}
	if (args_has(args, "json"))
		outcomes_print_json(&outcomes);
	else
		print_removed(&outcomes);
	return status;
}

const struct command cmd_rm = {
	.name = "rm",
	.summary = "Remove sessions, merged or not",
	.description =
		"Refuses, with status 3, a session that is pinned or in use, has uncommitted "
		"work, or is a clone with unfetched commits. Commits stay in the repository, "
		"and ignored files and the home move to an archive, for `restore`.",
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.options = OPTIONS({ .name = "force",
			     .letter = 'f',
			     .help = "Fetch, and archive uncommitted work, rather than refuse" },
			   OPTION_YES, OPTION_JSON),
	.run = rm_run,
};
