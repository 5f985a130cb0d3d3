#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/cleanup_history.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/outcomes.h"
#include "cmd/ui/output.h"
#include "cmd/ui/pick.h"
#include "sessions/cleanup/sweep.h"

enum { STATUS_INTERRUPTED = 130 };

static bool will_confirm(const struct args *args, const struct sweep *sweep)
{
	return !sweep->dry && !sweep->unattended && !args_has(args, "yes") &&
	       !args_has(args, "pick") && output_can_ask();
}

/* Asks only if anything would go. */
static bool confirm(const struct args *args, struct sweep *sweep)
{
	AUTO(outcomes) plan = { 0 };

	sweep_preview(sweep, &plan);
	progress_clear();
	size_t count = outcomes_count(&plan, ACTION_WOULD_REMOVE);
	size_t trimmed = outcomes_count_trimmed(&plan);
	if (!count && !trimmed && !plan.package_bytes)
		return true;
	if (!args_has(args, "json"))
		outcomes_print_table(&plan, !sweep->repo_id, true);
	auto_free char *size = outcomes_freed(&plan);
	if (trimmed || plan.package_bytes)
		return output_confirm("Remove %zu session%s, trim %zu and free %s?", count,
				      plural(count), trimmed, size);
	return output_confirm("Remove %zu session%s and free %s?", count, plural(count), size);
}

static int ask(const struct args *args, struct sweep *sweep, enum checklist_end *answer,
	       struct error *err)
{
	bool picking = args_has(args, "pick");

	*answer = CHECKLIST_ACCEPTED;
	if (!picking && !will_confirm(args, sweep))
		return 0;
	/* A question can stay open for days, and must not hold up the schedule. */
	lock_free(&sweep->turn);
	if (picking && pick_sessions(&sweep->results, !sweep->repo_id, answer, err) < 0)
		return -1;
	if (!picking && !confirm(args, sweep))
		*answer = CHECKLIST_DECLINED;
	return *answer == CHECKLIST_ACCEPTED ? sweep_take_turn(sweep, &(bool){ false }, err) : 0;
}

static void warn_of_budget(const struct sweep *sweep)
{
	if (sweep->over_budget <= 0)
		return;
	auto_free char *excess = units_size(sweep->over_budget);
	output_warning("sessions take %s more than cleanup.budget, and no more caches can go: "
		       "'sessions cleanup --all --pick' removes sessions by hand",
		       excess);
}

static int report(const struct args *args, const struct sweep *sweep)
{
	const struct outcomes *outcomes = &sweep->outcomes;

	if (args_has(args, "json")) {
		outcomes_print_json(outcomes);
	} else if (sweep->unattended && !sweep->dry) {
		outcomes_print_faults(outcomes);
	} else if (outcomes->len) {
		outcomes_print_table(outcomes, !sweep->repo_id, sweep->dry);
		advice_print(outcomes, !sweep->repo_id, sweep->dry);
	} else if (outcomes->freed_bytes) {
		advice_print(outcomes, !sweep->repo_id, sweep->dry);
	} else {
		output_note("There are no sessions to clean up.");
	}
	warn_of_budget(sweep);
	return outcomes->incomplete ? STATUS_FAILURE : STATUS_OK;
}

static int carry_out(const struct args *args, struct context *context, struct sweep *sweep,
		     struct error *err)
{
	bool all = sweep->unattended || args_has(args, "all");
	enum checklist_end answer = CHECKLIST_DECLINED;

	if (config_load(&sweep->config, err) < 0 ||
	    context_select(context, &args->operands, all, &sweep->list, err) < 0)
		return -1;
	sweep->repo_id = context_repo_filter(context, all);
	sweep_assess(sweep, will_confirm(args, sweep));
	progress_clear();
	if (ask(args, sweep, &answer, err) < 0)
		return -1;
	if (answer != CHECKLIST_ACCEPTED) {
		output_note("Nothing was removed.");
		return answer == CHECKLIST_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
	}
	int status = sweep_carry_out(sweep, err);
	progress_clear();
	return status < 0 ? -1 : report(args, sweep);
}

static int check_usage(const struct args *args, struct error *err)
{
	if (args_has(args, "history") && args->operands.len)
		return err_usage(err, "--history shows whole runs, and takes no NAME");
	if (args_has(args, "pick"))
		return pick_require_terminal(err);
	if (args_has(args, "unmerged") && !args_has(args, "yes") && !args_has(args, "dry-run") &&
	    !output_can_ask())
		return err_usage(err,
				 "--unmerged removes unfinished sessions, and there is no "
				 "terminal to ask on: add --yes, or look first with --dry-run");
	return 0;
}

static int cleanup_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(sweep)
	sweep = { .store = &context.store,
		  .dry = args_has(args, "dry-run"),
		  .unattended = args_has(args, "auto"),
		  .trim = args_has(args, "trim"),
		  .named_only = args->operands.len > 0,
		  .rules = { .min_idle = args_number(args, "idle", SWEEP_USUAL_IDLE),
			     .landed = args_has(args, "landed"),
			     .unmerged = args_has(args, "unmerged") },
		  .progress = args_has(args, "auto") ? NULL : progress_show };
	bool our_turn = false;

	if (check_usage(args, err) < 0 || context_open(&context, err) < 0)
		return -1;
	if (args_has(args, "history"))
		return history_print(&context.store, args_has(args, "json"), err);
	if (sweep_take_turn(&sweep, &our_turn, err) < 0)
		return -1;
	if (!our_turn)
		return report(args, &sweep);
	int status = carry_out(args, &context, &sweep, err);
	sweep_end(&sweep, status < 0 ? err->message : NULL);
	return status;
}

const struct command cmd_cleanup = {
	.name = "cleanup",
	.summary = "Remove the sessions whose work is merged and saved",
	.description =
		"A session goes only if it is not pinned or in use, its pull request has "
		"merged with its last commit, and nothing in it is uncommitted. Every session "
		"gets a reason. `restore` brings a removed one back.",
	.examples = ARGV("sessions cleanup --dry-run", "sessions cleanup --landed --trim",
			 "sessions cleanup --unmerged --idle 30d", "sessions cleanup --auto"),
	.operand = OPERAND_SESSION,
	.operand_count = OPERANDS_ANY,
	.options = OPTIONS(
		{ .name = "dry-run",
		  .letter = 'n',
		  .help = "Say what would happen, and change nothing" },
		{ .name = "all", .letter = 'a', .help = "Cover every repository" },
		{ .name = "idle", .value = VALUE_AGE, .help = "Leave those used more recently" },
		{ .name = "landed",
		  .help = "Also accept proof from git that the commits are in the base branch" },
		{ .name = "unmerged",
		  .excludes = ARGV("auto"),
		  .help = "Remove unmerged sessions too; their commits are saved first" },
		{ .name = "trim",
		  .help = "Drop spare trees, package caches, and the caches of idle sessions that "
			  "stay" },
		{ .name = "pick",
		  .excludes = ARGV("auto", "yes"),
		  .help = "Choose from a checklist" },
		{ .name = "auto",
		  .help = "For cron: every repository, no questions, leave recent sessions, and "
			  "say only what needs a person" },
		{ .name = "history",
		  .excludes = ARGV("dry-run", "idle", "landed", "unmerged", "trim", "pick", "auto"),
		  .help = "Show what past runs did, in every repository" },
		OPTION_YES, OPTION_JSON),
	.run = cleanup_run,
};
