#include "base/units.h"
#include "cmd/args.h"
#include "cmd/commands.h"
#include "cmd/context.h"
#include "cmd/describe.h"
#include "cmd/history.h"
#include "cmd/outcomes.h"
#include "sessions/locks.h"

static void preview(struct assessments *results, struct outcomes *outcomes)
{
	VEC_EACH(result, results)
		cleanup_preview(result, outcomes);
}

/* Asks only a person who is there, and only if anything would go. */
static bool is_approved(const struct args *args, struct assessments *results, bool with_repo)
{
	AUTO(outcomes) outcomes = { 0 };
	size_t count = 0;

	if (args_has(args, "yes") || args_has(args, "auto") || !output_can_ask())
		return true;
	preview(results, &outcomes);
	VEC_EACH(outcome, &outcomes)
		count += outcome->action == ACTION_WOULD_REMOVE;
	if (!count)
		return true;
	if (!args_has(args, "json"))
		outcomes_print_table(&outcomes, with_repo);
	auto_free char *size = units_size(outcomes.freed_bytes);
	return output_confirm("Remove %zu session%s and free %s?", count, plural(count), size);
}

static void print_faults(const struct outcomes *outcomes)
{
	VEC_EACH(outcome, outcomes) {
		const struct assessment *result = outcome->assessment;

		if (verdict_is_fault(result->verdict))
			output_warning("kept '%s' of %s (%s): %s", result->session->row.name,
				       result->session->row.repo_path,
				       verdict_name(result->verdict), assessment_detail(result));
	}
}

static int report(const struct args *args, const struct outcomes *outcomes, bool with_repo)
{
	if (args_has(args, "json")) {
		outcomes_print_json(outcomes);
	} else if (args_has(args, "auto") && !args_has(args, "dry-run")) {
		print_faults(outcomes);
	} else if (outcomes->len) {
		outcomes_print_table(outcomes, with_repo);
		outcomes_print_advice(outcomes, with_repo);
	} else {
		output_note("There are no sessions to clean up.");
	}
	return outcomes->incomplete ? STATUS_FAILURE : STATUS_OK;
}

static int cleanup_run(const struct args *args, struct error *err)
{
	bool dry = args_has(args, "dry-run");
	bool unattended = args_has(args, "auto");
	bool all = unattended || args_has(args, "all");
	AUTO(context) context = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(assessments) results = { 0 };
	AUTO(outcomes) outcomes = { 0 };
	AUTO(config) config = { 0 };
	AUTO(lock) only_one = { 0 };
	bool alone = true;

	struct journal journal = { 0 };

	if (args_has(args, "history"))
		return context_open(&context, err) < 0
			       ? -1
			       : history_print(&context.store, args_has(args, "json"), err);
	if (config_load(&config, err) < 0 || context_open(&context, err) < 0 ||
	    (unattended && !dry &&
	     lock_try(&only_one, &context.store, LOCK_CLEANUP, 0, &alone, err) < 0) ||
	    (alone && context_select(&context, &args->operands, all, &list, err) < 0))
		return -1;
	struct assess_request request = {
		.rules.min_idle = unattended ? config.cleanup.min_idle : 0,
		.fetch = dry ? FETCH_PRETEND : FETCH_NOW,
		.config = &config,
	};
	bool with_repo = context_spans_repos(&context, all);
	assess(&context.store, &list, &request, &results);
	if (dry) {
		preview(&results, &outcomes);
	} else if (is_approved(args, &results, with_repo)) {
		journal_begin(&journal, &context.store, unattended);
		VEC_EACH(result, &results)
			cleanup_act(&context.store, result, false, &outcomes);
		VEC_EACH(outcome, &outcomes)
			journal_add(&journal, outcome);
		journal_end(&journal, NULL);
	} else {
		output_note("Nothing was removed.");
		return STATUS_OK;
	}
	return report(args, &outcomes, with_repo);
}

const struct command cmd_cleanup = {
	.name = "cleanup",
	.summary = "Remove the sessions whose work is merged and saved",
	.description =
		"A session goes only if it is not pinned or in use, its pull request has "
		"merged with its last commit, and nothing in it is uncommitted. Every session "
		"gets a reason. `restore` brings a removed one back.",
	.examples = ARGV("sessions cleanup --dry-run", "sessions cleanup --auto"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS({ .name = "dry-run",
			     .letter = 'n',
			     .help = "Say what would happen, and change nothing" },
			   { .name = "all", .letter = 'a', .help = "Cover every repository" },
			   { .name = "auto",
			     .help = "For cron: every repository, no questions, leave recent "
				     "sessions, and say "
				     "only what needs a person" },
			   { .name = "history", .help = "Show what past runs did" }, OPTION_YES,
			   OPTION_JSON),
	.run = cleanup_run,
};
