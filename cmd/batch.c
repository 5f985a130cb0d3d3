#include "sessions/batch/batch.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/str.h"
#include "base/units.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/policy_flags.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/table.h"
#include "sessions/batch/node.h"
#include "sessions/store/locks.h"

enum { MAX_JOBS = 100000 };

static void show_progress(const size_t counts[BATCH_STATES])
{
	size_t ended = counts[BATCH_DONE] + counts[BATCH_FAILED] + counts[BATCH_CANCELLED];
	auto_free char *text = str_format("%zu, with %zu failed so far", counts[BATCH_RUNNING],
					  counts[BATCH_FAILED]);

	progress_show("Running", text, ended, ended + counts[BATCH_QUEUED] + counts[BATCH_RUNNING]);
}

/* NULL if it has none. The caller frees. */
static char *session_name(struct store *store, const struct batch_task *task)
{
	AUTO(session) session = { 0 };

	return task->session_id && session_load(store, task->session_id, &session, NULL) == 0
		       ? str_dup(session.row.name)
		       : NULL;
}

static void print_json(struct store *store, const struct batch *batch,
		       const struct batch_tasks *tasks)
{
	auto_json cJSON *object = json_object();

	json_add_int(object, "id", batch->id);
	cJSON *array = json_add_array(object, "tasks");
	VEC_EACH(task, tasks) {
		auto_free char *session = session_name(store, task);
		cJSON *item = json_add_object(array, NULL);

		json_add_string(item, "name", task->name);
		json_add_string(item, "state", batch_state_names[task->state]);
		if (task->exit_code == BATCH_NO_EXIT_CODE)
			json_add_null(item, "exit_code");
		else
			json_add_int(item, "exit_code", task->exit_code);
		json_add_string(item, "session", session);
		json_add_string(item, "detail", task->detail);
	}
	output_json(object);
}

static void print_table(struct store *store, const struct batch_tasks *tasks)
{
	static const struct table_column columns[] = {
		{ .title = "TASK", .flexible = true },
		{ .title = "STATE" },
		{ .title = "EXIT", .right = true },
		{ .title = "TIME", .right = true },
		{ .title = "SESSION", .sparse = true },
		{ .title = "DETAIL", .sparse = true, .wraps = true },
	};
	static const enum style styles[BATCH_STATES] = {
		[BATCH_RUNNING] = STYLE_CYAN, [BATCH_DONE] = STYLE_GREEN, [BATCH_FAILED] = STYLE_RED
	};
	AUTO(table) table = TABLE(columns);

	VEC_EACH(task, tasks) {
		auto_free char *session = session_name(store, task);
		time_t end = task->ended_at ? task->ended_at : time(NULL);
		char *detail = str_dup(task->detail);

		for (char *feed = detail; feed && (feed = strchr(feed, '\n'));)
			*feed = ' ';
		table_add(&table, task->name);
		table_add_styled(&table, styles[task->state], batch_state_names[task->state]);
		table_add_owned(&table,
				task->exit_code < 0 ? NULL : str_format("%d", task->exit_code));
		table_add_owned(&table,
				task->started_at ? units_age(end - task->started_at) : NULL);
		table_add(&table, str_eq(session, task->name) ? NULL : session);
		table_add_owned(&table, detail);
	}
	table_print(&table);
}

static void print_totals(const struct store *store, const struct batch *batch,
			 const size_t counts[BATCH_STATES])
{
	long long id = (long long)batch->id;
	auto_strv parts = { 0 };

	for (enum batch_state state = 0; state < BATCH_STATES; state++)
		if (counts[state])
			strv_format(&parts, "%zu %s", counts[state], batch_state_names[state]);
	auto_free char *text = strv_join(&parts, ", ");
	output_line("Batch %lld: %s.", id, text);
	if (counts[BATCH_FAILED] || counts[BATCH_CANCELLED] ||
	    (counts[BATCH_QUEUED] && !batch->shared_folder &&
	     !lock_is_held(store, LOCK_BATCH, batch->id)))
		output_hint("To run what did not finish:", "sessions batch retry %lld", id);
}

static int report(const struct args *args, struct store *store, const struct batch *batch,
		  bool *is_done, struct error *err)
{
	AUTO(batch_tasks) tasks = { 0 };
	size_t counts[BATCH_STATES] = { 0 };

	progress_clear();
	if (db_batch_tasks(&store->db, batch->id, &tasks, err) < 0)
		return -1;
	VEC_EACH(task, &tasks)
		counts[task->state]++;
	*is_done = counts[BATCH_DONE] == tasks.len;
	if (args_has(args, "json")) {
		print_json(store, batch, &tasks);
		return 0;
	}
	print_table(store, &tasks);
	print_totals(store, batch, counts);
	return 0;
}

static int catch_signal(int number, struct error *err)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_BLOCK, &set, NULL);
	int fd = signalfd(-1, &set, SFD_CLOEXEC);
	return fd < 0 ? err_sys(err, "cannot watch for signals") : fd;
}

/* Ctrl-C cancels the batch for whoever started its tasks, and only ends a mere wait. */
static int drive(const struct args *args, struct store *store, const struct batch *batch,
		 bool starts_tasks, struct error *err)
{
	auto_close int interrupt = starts_tasks ? catch_signal(SIGINT, err) : -1;
	AUTO(batch_driver) driver = { .store = store,
				      .batch = batch,
				      .starts_tasks = starts_tasks,
				      .interrupt = interrupt,
				      .progress = show_progress };
	bool is_done = false;

	if ((starts_tasks && interrupt < 0) || batch_drive(&driver, err) < 0 ||
	    report(args, store, batch, &is_done, err) < 0)
		return -1;
	if (!is_done && driver.obstacle.message && batch->shared_folder)
		output_warning("results wait in the shared folder, for 'sessions batch wait': %s",
			       driver.obstacle.message);
	else if (!is_done && driver.obstacle.message)
		output_warning("no more tasks were started: %s", driver.obstacle.message);
	if (driver.was_interrupted)
		return 128 + SIGINT;
	return is_done ? STATUS_OK : STATUS_FAILURE;
}

static int start(const struct args *args, struct store *store, const struct batch *batch,
		 struct error *err)
{
	if (!args_has(args, "detach"))
		return drive(args, store, batch, true, err);
	if (batch_drive_in_background(store, batch, err) < 0)
		return -1;
	progress_clear();
	if (args_has(args, "json"))
		return report(args, store, batch, &(bool){ false }, err);
	output_line("%lld", (long long)batch->id);
	output_hint("Running in the background. Follow it with:", "sessions batch wait %lld",
		    (long long)batch->id);
	return STATUS_OK;
}

static int run_file(const struct args *args, struct context *context, struct error *err)
{
	const struct batch_request request = { .file = args->operands.items[1],
					       .agent = args_text(args, "agent"),
					       .base = args_text(args, "base"),
					       .fetch = args_has(args, "fetch"),
					       .here = args_has(args, "here"),
					       .on_slurm = args_has(args, "slurm") };
	AUTO(batch) batch = { .is_clone = args_has(args, "clone") || args_has(args, "review"),
			      .has_warmth = args_has(args, "warm") || args_has(args, "cold"),
			      .warmth = args_has(args, "warm") ? WARM_ALL : WARM_NONE,
			      .removes_untouched = args_has(args, "rm"),
			      .jobs = args_number(args, "jobs", 0),
			      .timeout = args_number(args, "timeout", 0) };

	args_list(args, "sbatch", &batch.sbatch);
	if (args_has(args, "jobs") && (batch.jobs < 1 || batch.jobs > MAX_JOBS))
		return err_usage(err, "--jobs takes a number from 1 to %d", MAX_JOBS);
	if (args_has(args, "timeout") && (batch.timeout < 1 || batch.timeout > INT32_MAX))
		return err_usage(err, "--timeout takes an age from a second to 68 years");
	if (batch.sbatch.len && !request.on_slurm)
		return err_usage(err, "--sbatch goes with --slurm");
	if (policy_flags_from_args(args, &batch.flags, err) < 0 || context_open(context, err) < 0)
		return -1;
	batch.flags.review = args_has(args, "review");
	batch.scope = context->scope;
	context->scope = (struct scope){ 0 };
	progress_show("Starting", request.file, 0, 0);
	if (batch_create(&context->store, &request, &batch, err) < 0)
		return -1;
	if (batch.flags.no_sandbox)
		output_warning(
			"these sessions have no sandbox: their commands can do all that you can");
	return start(args, &context->store, &batch, err);
}

static int check_usage(const struct args *args, int64_t *id, struct error *err)
{
	const char *action = args_operand(args);
	const char *operand = args->operands.items[1];

	if (args->operands.len > 2 || (str_eq(action, "run") && !operand))
		return err_usage(err, "%s takes one %s", action,
				 str_eq(action, "run") ? "FILE" : "ID at most");
	if (str_eq(action, "run"))
		return 0;
	VEC_EACH(arg, &args->given)
		if (!str_eq(arg->option->name, "json") &&
		    !(str_eq(action, "retry") && str_eq(arg->option->name, "detach")))
			return err_usage(err, "--%s goes with 'batch run'", arg->option->name);
	if (operand && (!str_to_int(operand, id) || *id < 1))
		return err_usage(err, "'%s' is not the number of a batch", operand);
	return 0;
}

static int batch_run(const struct args *args, struct error *err)
{
	const char *action = args_operand(args);
	AUTO(context) context = { 0 };
	struct store *store = &context.store;
	AUTO(batch) batch = { 0 };
	int64_t id = 0;

	if (check_usage(args, &id, err) < 0)
		return -1;
	if (str_eq(action, "run"))
		return run_file(args, &context, err);
	if (context_open(&context, err) < 0 ||
	    batch_load(store, id, context.scope.repo.common_dir, &batch, err) < 0)
		return -1;
	if (str_eq(action, "wait"))
		return drive(args, store, &batch, false, err);
	progress_show("Looking at", "its tasks", 0, 0);
	if (str_eq(action, "retry"))
		return batch_requeue(store, &batch, err) < 0 ? -1 : start(args, store, &batch, err);
	if ((str_eq(action, "cancel") ? batch_cancel : batch_settle)(store, &batch, err) < 0)
		return -1;
	return report(args, store, &batch, &(bool){ false }, err);
}

const struct command cmd_batch = {
	.name = "batch",
	.summary = "Run a file of tasks, each in a headless session of its own",
	.description = "Each line of FILE is a JSON object, with a name and either a prompt and an "
		       "agent, or a command as a list of words. A file whose name ends in .txt has "
		       "a prompt on each line. It may take 16 MiB, and is checked before anything "
		       "starts. Without ID, the repository's latest batch is meant. The status of "
		       "run, wait and retry is 1 unless every task is done.",
	.examples =
		ARGV("sessions batch run tasks.txt --agent codex --jobs 8 --timeout 30m",
		     "sessions batch run tasks.jsonl --slurm --sbatch=--partition=night --detach",
		     "sessions batch retry"),
	.operand = OPERAND_ACTION,
	.operand_count = OPERANDS_ONE_OR_MORE,
	.actions =
		ACTIONS({ .name = "run",
			  .operands = "FILE",
			  .operand = OPERAND_PATH,
			  .help = "Run its tasks, and wait for them" },
			{ .name = "status", .operands = "[ID]", .help = "Show each task's state" },
			{ .name = "wait", .operands = "[ID]", .help = "Wait for its end" },
			{ .name = "cancel",
			  .operands = "[ID]",
			  .help = "Stop its tasks, and start no more" },
			{ .name = "retry",
			  .operands = "[ID]",
			  .help = "Run the tasks that did not finish" }),
	.options = OPTIONS(
		{ .name = "jobs",
		  .value = VALUE_NUMBER,
		  .help = "How many run at a time (default: 4, or on Slurm all)" },
		{ .name = "timeout", .value = VALUE_AGE, .help = "Stop a task after this long" },
		{ .name = "detach", .help = "Print the batch's id, and leave it running" },
		{ .name = "slurm",
		  .excludes = ARGV("no-sandbox"),
		  .help = "Run it as a Slurm job array" },
		{ .name = "sbatch",
		  .value = VALUE_TEXT,
		  .value_name = "ARG",
		  .repeats = true,
		  .help = "Pass this argument to sbatch" },
		{ .name = "agent",
		  .value = VALUE_AGENT,
		  .help = "The agent of the tasks that name none" },
		{ .name = "headless", .help = "As for `new`; every task is" },
		{ .name = "base", .value = VALUE_REF, .help = "Start from REF" },
		{ .name = "fetch",
		  .help = "Fetch from the remotes first, and start from the latest" },
		{ .name = "clone", .help = "Make private clones, whose commits wait for `fetch`" },
		{ .name = "review",
		  .help = "For untrusted code: clones with no credentials, cache or network" },
		{ .name = "warm",
		  .excludes = ARGV("cold", "review"),
		  .help = "Copy the main checkout's build output, as well as its dependencies" },
		{ .name = "cold", .help = "Copy no dependencies from the main checkout" },
		{ .name = "here", .help = "Start each task in this subfolder" },
		{ .name = "rm", .help = "Remove a session that is done and has changed nothing" },
		OPTION_JSON),
	.groups = OPTION_GROUPS(&policy_flag_group),
	.run = batch_run,
};

static int node_run(const struct args *args, struct error *err)
{
	auto_close int interrupt = catch_signal(SIGTERM, err);

	if (interrupt < 0)
		return -1;
	return batch_node_run(args_operand(args), str_or(args->operands.items[1], ""), interrupt,
			      err);
}

const struct command cmd_batch_node = {
	.name = BATCH_NODE_COMMAND,
	.summary = "Run one task of a batch, as a Slurm job",
	.operand = OPERAND_PATH,
	.second_operand = "ROUND",
	.hidden = true,
	.run = node_run,
};
