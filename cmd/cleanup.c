#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/cleanup_history.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/outcomes.h"
#include "cmd/ui/pick.h"
#include "cmd/ui/progress.h"
#include "sessions/cleanup/expire.h"
#include "sessions/cleanup/trim.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/store/locks.h"
#include "sessions/store/package_cache.h"

enum {
	STATUS_INTERRUPTED = 130
};

/* One run of the command. */
struct sweep {
	const struct args *args;
	bool dry;
	bool unattended;
	bool with_repo;
	assess_progress *progress;
	struct context context;
	struct config config;
	struct rules rules;
	struct lock turn;
	struct journal journal;
	struct sessions list;
	struct assessments results;
	struct assessments expired;
	struct outcomes outcomes;
	int64_t over_budget; /* bytes, after trimming */
};

static void sweep_free(struct sweep *sweep)
{
	outcomes_free(&sweep->outcomes);
	assessments_free(&sweep->expired);
	assessments_free(&sweep->results);
	sessions_free(&sweep->list);
	lock_free(&sweep->turn);
	config_free(&sweep->config);
	context_free(&sweep->context);
}

/* A person waits for another run to end. An unattended run leaves the work to it. */
static int take_turn(struct sweep *sweep, bool *taken, struct error *err)
{
	struct store *store = &sweep->context.store;

	*taken = true;
	if (sweep->dry)
		return 0;
	if (lock_try(&sweep->turn, store, LOCK_CLEANUP, 0, taken, err) < 0)
		return -1;
	if (*taken || sweep->unattended)
		return 0;
	output_note("Waiting for another cleanup to end.");
	*taken = true;
	return lock_take(&sweep->turn, store, LOCK_CLEANUP, 0, err);
}

static bool will_confirm(const struct sweep *sweep)
{
	return !sweep->dry && !sweep->unattended && !args_has(sweep->args, "yes") &&
	       !args_has(sweep->args, "pick") && output_can_ask();
}

static int gather(struct sweep *sweep, struct error *err)
{
	const struct cleanup_settings *settings = &sweep->config.cleanup;
	const struct args *args = sweep->args;
	bool all = sweep->unattended || args_has(args, "all");

	if (config_load(&sweep->config, err) < 0 ||
	    context_select(&sweep->context, &args->operands, all, &sweep->list, err) < 0)
		return -1;
	sweep->with_repo = context_spans_repos(&sweep->context, all);
	sweep->rules = (struct rules){
		.min_idle = args_number(args, "idle", sweep->unattended ? settings->min_idle : 0),
		.landed = settings->landed || args_has(args, "landed"),
		.unmerged = args_has(args, "unmerged"),
	};
	if (sweep->unattended && settings->purge_after != CONFIG_NO_LIMIT)
		expire_select(
			&sweep->context.store, &sweep->list,
			&(struct expiry){ .age = settings->purge_after, .finished_only = true },
			time(NULL), &sweep->expired);
	assess(&sweep->context.store, &sweep->list,
	       &(struct assess_request){ .rules = sweep->rules,
					 .fetch = sweep->dry ? FETCH_PRETEND : FETCH_NOW,
					 .config = &sweep->config,
					 .with_plan = sweep->dry || will_confirm(sweep),
					 .progress = sweep->progress },
	       &sweep->results);
	progress_clear();
	return 0;
}

static void trim(struct sweep *sweep, bool dry, int64_t wanted, struct outcomes *outcomes)
{
	trim_kept(&sweep->context.store,
		  &(struct trim_request){ .dry = dry,
					  .min_idle = sweep->rules.min_idle,
					  .wanted = wanted,
					  .progress = sweep->progress },
		  outcomes);
	progress_clear();
}

static int trim_packages(struct sweep *sweep, bool dry, struct outcomes *outcomes,
			 struct error *err)
{
	if (sweep->args->operands.len)
		return 0;
	int status =
		cache_trim(&sweep->context.store, &sweep->list, dry, &outcomes->package_bytes, err);
	outcomes->freed_bytes += outcomes->package_bytes;
	return status;
}

/* Asks only if anything would go. */
static bool confirm(struct sweep *sweep)
{
	AUTO(outcomes) plan = { 0 };

	VEC_EACH(result, &sweep->results)
		cleanup_preview(result, &plan);
	if (args_has(sweep->args, "trim")) {
		trim(sweep, true, CONFIG_NO_LIMIT, &plan);
		trim_packages(sweep, true, &plan, NULL);
	}
	size_t count = outcomes_count(&plan, ACTION_WOULD_REMOVE);
	size_t trimmed = outcomes_count_trimmed(&plan);
	if (!count && !trimmed && !plan.package_bytes)
		return true;
	if (!args_has(sweep->args, "json"))
		outcomes_print_table(&plan, sweep->with_repo, true);
	auto_free char *size = outcomes_freed(&plan);
	if (trimmed || plan.package_bytes)
		return output_confirm("Remove %zu session%s, trim %zu and free %s?", count,
				      plural(count), trimmed, size);
	return output_confirm("Remove %zu session%s and free %s?", count, plural(count), size);
}

static int ask(struct sweep *sweep, enum checklist_end *answer, struct error *err)
{
	bool picking = args_has(sweep->args, "pick");

	*answer = CHECKLIST_ACCEPTED;
	if (!picking && !will_confirm(sweep))
		return 0;
	/* A question can stay open for days, and must not hold up the schedule. */
	lock_free(&sweep->turn);
	if (picking && pick_sessions(&sweep->results, sweep->with_repo, answer, err) < 0)
		return -1;
	if (!picking && !confirm(sweep))
		*answer = CHECKLIST_DECLINED;
	return *answer == CHECKLIST_ACCEPTED ? take_turn(sweep, &(bool){ false }, err) : 0;
}

static void preview(struct sweep *sweep)
{
	size_t total = 0;
	size_t done = 0;

	VEC_EACH(result, &sweep->results)
		total += verdict_removes(result->verdict);
	VEC_EACH(result, &sweep->results) {
		if (sweep->progress && verdict_removes(result->verdict))
			sweep->progress("Measuring", result->session->row.name, done++, total);
		cleanup_preview(result, &sweep->outcomes);
	}
}

static void remove_and_purge(struct sweep *sweep)
{
	struct store *store = &sweep->context.store;

	if (sweep->dry)
		preview(sweep);
	else
		cleanup_act(store, &sweep->results, false, sweep->progress, &sweep->outcomes);
	progress_clear();
	VEC_EACH(due, &sweep->expired) {
		if (sweep->dry)
			expire_preview(due, &sweep->outcomes);
		else
			expire_act(store, due, &sweep->outcomes);
	}
}

/* Those in the command's reach if `wanted`, and otherwise only those that nothing will take. */
static int drop_spares(struct sweep *sweep, bool wanted, struct error *err)
{
	struct store *store = &sweep->context.store;
	int64_t repo_id = context_repo_filter(&sweep->context, sweep->with_repo);
	int64_t bytes = 0;

	if (sweep->args->operands.len)
		return 0;
	if (sweep->dry)
		bytes = wanted ? spares_bytes(store, repo_id) : spares_useless_bytes(store);
	else if ((wanted ? spares_drop(store, repo_id, &bytes, err)
			 : spares_drop_useless(store, &bytes, err)) < 0)
		return -1;
	sweep->outcomes.spare_bytes = bytes;
	sweep->outcomes.freed_bytes += bytes;
	return 0;
}

static int trim_as_asked(struct sweep *sweep, struct error *err)
{
	int64_t budget = sweep->unattended ? sweep->config.cleanup.budget : CONFIG_NO_LIMIT;
	int64_t freed = sweep->outcomes.freed_bytes;
	int64_t excess = 0;

	if (budget != CONFIG_NO_LIMIT) {
		if (trim_measure_total(&sweep->context.store, &excess, err) < 0)
			return -1;
		excess -= budget + (sweep->dry ? freed : 0);
	}
	if (drop_spares(sweep, args_has(sweep->args, "trim") || excess > 0, err) < 0)
		return -1;
	if (args_has(sweep->args, "trim"))
		trim(sweep, sweep->dry, CONFIG_NO_LIMIT, &sweep->outcomes);
	else if (excess > sweep->outcomes.spare_bytes)
		trim(sweep, sweep->dry, excess - sweep->outcomes.spare_bytes, &sweep->outcomes);
	sweep->over_budget = excess - (sweep->outcomes.freed_bytes - freed);
	return args_has(sweep->args, "trim")
		       ? trim_packages(sweep, sweep->dry, &sweep->outcomes, err)
		       : 0;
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

static int report(const struct sweep *sweep)
{
	const struct outcomes *outcomes = &sweep->outcomes;

	if (args_has(sweep->args, "json")) {
		outcomes_print_json(outcomes);
	} else if (sweep->unattended && !sweep->dry) {
		outcomes_print_faults(outcomes);
	} else if (outcomes->len) {
		outcomes_print_table(outcomes, sweep->with_repo, sweep->dry);
		advice_print(outcomes, sweep->with_repo, sweep->dry);
	} else if (outcomes->freed_bytes) {
		advice_print(outcomes, sweep->with_repo, sweep->dry);
	} else {
		output_note("There are no sessions to clean up.");
	}
	warn_of_budget(sweep);
	return outcomes->incomplete ? STATUS_FAILURE : STATUS_OK;
}

static int carry_out(struct sweep *sweep, struct error *err)
{
	enum checklist_end answer = CHECKLIST_DECLINED;

	if (gather(sweep, err) < 0 || ask(sweep, &answer, err) < 0)
		return -1;
	if (answer != CHECKLIST_ACCEPTED) {
		output_note("Nothing was removed.");
		return answer == CHECKLIST_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_OK;
	}
	if (!sweep->dry && !sweep->unattended)
		journal_begin(&sweep->journal, &sweep->context.store, false);
	sweep->outcomes.journal = &sweep->journal;
	remove_and_purge(sweep);
	int status = trim_as_asked(sweep, err);
	journal_add_kept(&sweep->journal, &sweep->outcomes);
	return status < 0 ? -1 : report(sweep);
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
	AUTO(sweep)
	sweep = { .args = args,
		  .dry = args_has(args, "dry-run"),
		  .unattended = args_has(args, "auto"),
		  .progress = args_has(args, "auto") ? NULL : progress_show };
	bool our_turn = false;

	if (check_usage(args, err) < 0 || context_open(&sweep.context, err) < 0)
		return -1;
	if (args_has(args, "history"))
		return history_print(&sweep.context.store, args_has(args, "json"), err);
	if (take_turn(&sweep, &our_turn, err) < 0)
		return -1;
	if (!our_turn)
		return report(&sweep);
	/* Before the settings are read: nobody may see this run's errors but in its record. */
	if (sweep.unattended && !sweep.dry)
		journal_begin(&sweep.journal, &sweep.context.store, true);
	int status = carry_out(&sweep, err);
	journal_end(&sweep.journal, status < 0 ? err->message : NULL);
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
