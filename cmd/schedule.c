#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/schedule_status.h"
#include "sessions/schedule/cron.h"
#include "sessions/schedule/job.h"
#include "sessions/schedule/timer.h"

enum { DEFAULT_INTERVAL = 60 * 60 };

struct scheduler {
	const char *name;
	int (*check_interval)(int64_t every, struct error *err);
	int (*install)(const struct schedule_job *job, struct error *err);
	int (*find)(struct schedule_entry *entry, struct error *err);
	int (*remove)(struct error *err);
	int (*add_variables)(struct strv *env, struct error *err);
	const char *where_tokens_go;
};

static const struct scheduler cron = {
	.name = "cron",
	.check_interval = cron_check_interval,
	.install = cron_install,
	.find = cron_find,
	.remove = cron_remove,
	.add_variables = cron_add_variables,
	.where_tokens_go = "at the top of `crontab -e`",
};

static const struct scheduler systemd = {
	.name = "systemd",
	.check_interval = timer_check_interval,
	.install = timer_install,
	.find = timer_find,
	.remove = timer_remove,
	.add_variables = timer_add_variables,
	.where_tokens_go = "in a file of ~/.config/environment.d",
};

static void report_trial(const struct scheduler *scheduler, const struct trial *trial)
{
	VEC_EACH(problem, &trial->problems)
		output_warning("under %s, cleanup will keep sessions: %s", scheduler->name,
			       *problem);
	if (trial->problems.len)
		output_note(
			"The job has none of your shell's variables. Log in with the forge's own "
			"tool, or set the token's variable %s. Then run this again to check.",
			scheduler->where_tokens_go);
	else if (trial->answered)
		output_note("A dry run in %s's environment judged %zu session%s without a fault.",
			    scheduler->name, trial->answered, plural(trial->answered));
	else
		output_note("No session is on a known forge, so none was asked. To check, run this "
			    "again once one is.");
}

static void print_installed(const struct scheduler *scheduler, const struct schedule_job *job,
			    const struct trial *trial, bool running)
{
	auto_json cJSON *object = json_object();

	json_add_bool(object, "installed", true);
	json_add_string(object, "scheduler", scheduler->name);
	json_add_bool(object, "running", running);
	json_add_int(object, "every_seconds", job->every);
	json_add_strings(object, "problems", &trial->problems);
	output_json(object);
}

static void warn_of_no_cron(void)
{
	output_warning("no cron is running, so nothing will start the cleanup. Start cron, or run: "
		       "sessions schedule install --systemd");
}

static int install(const struct args *args, struct error *err)
{
	const struct scheduler *chosen = args_has(args, "systemd") ? &systemd : &cron;
	const struct scheduler *other = chosen == &cron ? &systemd : &cron;
	int64_t every = args_number(args, "every", DEFAULT_INTERVAL);
	AUTO(schedule_job) job = { 0 };
	auto_error failure = { 0 };
	auto_strv inherited = { 0 };
	AUTO(trial) trial = { 0 };

	if (chosen->check_interval(every, err) < 0 || schedule_job_make(&job, every, err) < 0 ||
	    chosen->install(&job, err) < 0 || chosen->add_variables(&inherited, err) < 0)
		return -1;
	if (other->remove(&failure) < 0)
		output_warning("%s may run it too: %s", other->name, failure.message);
	trial_run(&job, &inherited, &trial);
	/* A systemd that is not running has refused the timer. */
	bool running = chosen != &cron || cron_is_running();
	if (args_has(args, "json"))
		print_installed(chosen, &job, &trial, running);
	else if (!running)
		output_line("Your crontab now has `sessions cleanup --auto`.");
	else
		output_line("%s will run `sessions cleanup --auto` every %s.", chosen->name,
			    str_or(args_text(args, "every"), "1h"));
	if (!running)
		warn_of_no_cron();
	report_trial(chosen, &trial);
	return STATUS_OK;
}

static int check(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(trial) trial = { 0 };
	auto_json cJSON *object = json_object();

	if (context_open(&context, err) < 0 || trial_here(&context.store, &trial, err) < 0)
		return -1;
	json_add_int(object, "answered", (int64_t)trial.answered);
	json_add_strings(object, "problems", &trial.problems);
	if (args_has(args, "json"))
		output_json(object);
	else
		output_line("A forge answered about %zu session%s.", trial.answered,
			    plural(trial.answered));
	VEC_EACH(problem, &trial.problems)
		output_warning("%s", *problem);
	return trial.problems.len ? STATUS_FAILURE : STATUS_OK;
}

/* With --systemd, cron is left out. */
static int find_installed(const struct args *args, const struct scheduler **scheduler,
			  struct schedule_entry *entry, struct error *err)
{
	*scheduler = &systemd;
	if (systemd.find(entry, err) < 0)
		return -1;
	if (entry->installed || args_has(args, "systemd"))
		return 0;
	*scheduler = &cron;
	return cron.find(entry, err);
}

static int show_status(const struct args *args, struct error *err)
{
	const struct scheduler *scheduler = NULL;
	AUTO(schedule_entry) entry = { 0 };
	AUTO(cleanup_run) last = { 0 };
	AUTO(context) context = { 0 };

	if (find_installed(args, &scheduler, &entry, err) < 0 || context_open(&context, err) < 0 ||
	    journal_last(&context.store, true, &last, err) < 0)
		return -1;
	if (args_has(args, "json"))
		schedule_status_print_json(scheduler->name, &entry, &last,
					   context.store.shares_blocks);
	else
		schedule_status_print(scheduler->name, &entry, &last, context.store.shares_blocks);
	if (!args_has(args, "json") && entry.installed && scheduler == &cron && !cron_is_running())
		warn_of_no_cron();
	return STATUS_OK;
}

static int uninstall(const struct args *args, struct error *err)
{
	const struct scheduler *scheduler = NULL;
	AUTO(schedule_entry) entry = { 0 };
	auto_json cJSON *object = json_object();

	if (find_installed(args, &scheduler, &entry, err) < 0 || systemd.remove(err) < 0 ||
	    (!args_has(args, "systemd") && cron.remove(err) < 0))
		return -1;
	json_add_bool(object, "removed", entry.installed);
	if (args_has(args, "json"))
		output_json(object);
	else if (entry.installed)
		output_line("%s no longer runs the cleanup.", scheduler->name);
	else
		output_note("No cleanup was scheduled.");
	return STATUS_OK;
}

static int schedule_run(const struct args *args, struct error *err)
{
	const char *action = args_operand(args);

	if (str_eq(action, "install"))
		return install(args, err);
	if (args_has(args, "every"))
		return err_usage(err, "--every goes with `sessions schedule install`");
	if (str_eq(action, "check"))
		return check(args, err);
	return str_eq(action, "status") ? show_status(args, err) : uninstall(args, err);
}

const struct command cmd_schedule = {
	.name = "schedule",
	.summary = "Run `cleanup --auto` regularly: install, status or remove",
	.description =
		"`install` adds one line to your crontab, or a systemd user timer, in place of any "
		"earlier one. It then runs `check` in that bare environment, and says what "
		"would fail. No token is written. `status` shows the last unattended run.",
	.examples = ARGV("sessions schedule install --every 6h",
			 "sessions schedule install --systemd", "sessions schedule status"),
	.actions = ACTIONS({ .name = "install", .help = "Schedule the cleanup, and try it once" },
			   { .name = "status", .help = "Show the schedule and its last result" },
			   { .name = "check",
			     .help = "Ask the forges about every session, and say what fails" },
			   { .name = "remove", .help = "Stop running it" }),
	.operand = OPERAND_ACTION,
	.options =
		OPTIONS({ .name = "every", .value = VALUE_AGE, .help = "How often (default: 1h)" },
			{ .name = "systemd", .help = "Use a systemd user timer instead of cron" },
			OPTION_JSON),
	.run = schedule_run,
};
