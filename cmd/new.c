/* `new` and `fork`. */
#include <sys/param.h>

#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/policy_flags.h"
#include "cmd/cli/task_options.h"
#include "cmd/ui/advice.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/output.h"
#include "cmd/ui/summary.h"
#include "sessions/cleanup/rm.h"
#include "sessions/config/settings.h"
#include "sessions/finish/fork.h"
#include "sessions/run/new_session.h"
#include "sessions/run/tries.h"

static bool is_fork(const struct args *args)
{
	return args->command == &cmd_fork;
}

static const char *new_name(const struct args *args)
{
	return is_fork(args) ? args->operands.items[1] : args_operand(args);
}

/* So many for each agent. 0 if one ordinary session is meant. */
static int64_t count_tries(const struct args *args)
{
	auto_strv agents = { 0 };

	args_list(args, "agent", &agents);
	if (is_fork(args) || (agents.len < 2 && !args_has(args, "tries")))
		return 0;
	int64_t each = args_number(args, "tries", 1);
	return each < 1 || each > TRIES_MAX ? TRIES_MAX + 1 : each * (int64_t)MAX(agents.len, 1);
}

static int check_usage(const struct args *args, struct error *err)
{
	if (is_fork(args) && !new_name(args))
		return err_usage(err, "the new session's name is missing");
	if (new_name(args) && names_check(new_name(args), err) < 0)
		return -1;
	if (args_has(args, "branch") && start_check_branch(args_text(args, "branch"), err) < 0)
		return -1;
	if (args_number(args, is_fork(args) ? "at" : "pr", 1) < 1)
		return err_usage(err, is_fork(args) ? "--at takes the number of a checkpoint"
						    : "--pr takes the number of a pull request");
	if (args_has(args, "no-run") && args->program.len && !args_has(args, "agent") &&
	    (is_fork(args) || !args_has(args, "continue")))
		return err_usage(err, "--no-run runs nothing, so it takes no command");
	if (args_has(args, "no-wait") && !args_has(args, "detach") && !count_tries(args))
		return err_usage(err, "--no-wait goes with --detach");
	if (count_tries(args) > TRIES_MAX)
		return err_usage(err, "there can be from 1 to %d tries", TRIES_MAX);
	for (const char *const *name = ARGV("direct", "branch", "pr", "continue", "rm");
	     count_tries(args) && *name; name++)
		if (args_has(args, *name))
			return err_usage(err, "--%s is for one session, and not for several tries",
					 *name);
	if (args_has(args, "json") && !args_has(args, "no-run") && !args_has(args, "no-wait") &&
	    !count_tries(args))
		return err_usage(
			err,
			"--json needs --no-run or --no-wait, since the output is the command's");
	return 0;
}

static int create_afresh(struct context *context, const struct args *args, struct new_session *new,
			 struct error *err)
{
	new->start.base = str_or(new->start.base, args_text(args, "base"));
	new->start.fetch = args_has(args, "fetch") && !new->start.commit;
	new->start.mode = args_has(args, "direct") ? MODE_DIRECT : new->start.mode;
	new->start.with_changes = args_has(args, "with-changes");
	new->start.warm = args_has(args, "warm") ? WARM_ALL : WARM_NONE;
	new->has_warmth = new->has_warmth || args_has(args, "warm");
	new->here = args_has(args, "here");
	new->pull_request = args_number(args, "pr", 0);
	new->conversation = args_text(args, "continue");
	return new_session_create(&context->store, &context->scope, new, err);
}

static int create_fork(struct context *context, const struct args *args, struct new_session *new,
		       struct error *err)
{
	AUTO(session) source = { 0 };

	if (context_resolve(context, args_operand(args), PREFER_PRESENT, &source, err) < 0)
		return -1;
	return fork_create(&context->store, &source, args_number(args, "at", 0), new, err);
}

/* The caller has set the task and the name. */
static int create(struct context *context, const struct args *args, struct policy_flags *flags,
		  struct new_session *new, struct error *err)
{
	flags->review = args_has(args, "review");
	new->start.branch = args_text(args, "branch");
	new->start.mode = args_has(args, "clone") || flags->review ? MODE_CLONE : MODE_WORKTREE;
	new->start.progress = progress_show;
	new->start.flags = flags;
	new->has_warmth = args_has(args, "cold");
	new->no_run = args_has(args, "no-run");
	new->no_wait = args_has(args, "no-wait");
	progress_show("Creating", str_or(new->start.name, "a session"), 0, 0);
	int status = (is_fork(args) ? create_fork : create_afresh)(context, args, new, err);
	progress_clear();
	if (status < 0)
		return -1;
	suggest_cleanup(&context->store);
	if (!new->session.row.sandboxed)
		output_warning("session '%s' has no sandbox: its commands can do all that you can",
			       new->session.row.name);
	return 0;
}

static void remove_if_untouched(struct store *store, struct session *session)
{
	AUTO(work_summary) work = { 0 };
	AUTO(drops) dropped = { 0 };
	auto_error failure = { 0 };

	if (work_summary_take(store, session, false, &work, &failure) == 0 && !work.untouched)
		summary_print_work(session, &work);
	else if (failure.message || unused_remove(store, session, &dropped, &failure) < 0)
		output_warning("session '%s' stays: %s", session->row.name, failure.message);
	else
		output_note("Nothing changed, so session %s was removed.", session->row.name);
	auto_free char *drops = describe_drops(&dropped);
	if (*drops)
		output_note("Dropped from %s: %s", session->row.name, drops);
}

static int run_first(const struct args *args, struct store *store, struct new_session *new,
		     struct error *err)
{
	struct client_result result = { 0 };

	if (new_session_run(store, new, &result, err) < 0)
		return -1;
	if (result.is_detached)
		return STATUS_OK;
	if (!new->never_ran && args_has(args, "rm"))
		remove_if_untouched(store, &new->session);
	else if (!new->never_ran)
		summary_print(store, &new->session);
	return result.status;
}

static int use(const struct args *args, struct store *store, struct new_session *new,
	       struct error *err)
{
	if (new_session_set_up(store, new, err) < 0)
		return -1;
	policy_flags_warn_of_unmatched(args, &new->session);
	if (!new->no_run && !new->no_wait)
		return run_first(args, store, new, err);
	if (args_has(args, "json"))
		describe_print_json(store, &new->session);
	else if (new->no_wait)
		output_hint("Starting in the background. Follow it with:", "sessions logs -f %s",
			    new->session.row.name);
	else
		output_path(new->session.row.tree);
	return STATUS_OK;
}

/* No program has started, so a refusal's status cannot be taken for a program's. */
static int fail_early(struct error *err)
{
	if (err->kind != ERROR_REFUSED)
		return -1;
	output_error(err);
	error_free(err);
	return STATUS_REFUSED;
}

/* Before any try starts, so that a slip in the last agent's name leaves none behind. */
static int check_agents(struct context *context, const struct policy_flags *flags,
			const struct strv *agents, const struct task *given, struct error *err)
{
	AUTO(config) config = { 0 };

	if (settings_load(&context->store, context->scope.repo.path, flags, &config, err) < 0)
		return -1;
	VEC_EACH(agent, agents) {
		AUTO(task) task = *given;

		task.asked_agent = *agent;
		task.prompt = str_dup(given->prompt);
		if (task_choose(&task, &config, err) < 0 ||
		    task_check(&task, &context->store, &config.sandbox, err) < 0)
			return -1;
	}
	return 0;
}

/* The first try finds the base, and the others start where it did. */
static void follow_first(const struct session *first, const char *folder, struct new_session *new)
{
	new->start.base = first->row.base;
	new->start.commit = first->row.base_commit;
	new->start.is_offline = true;
	new->start.folder = str_after(str_or(str_after(folder, first->space.tree), ""), "/");
}

static int start_try(const struct args *args, struct store *store, struct new_session *new,
		     const char *stem, struct error *err)
{
	if (db_session_set_try_of(&store->db, new->session.row.id, stem, err) < 0 ||
	    new_session_set_up(store, new, err) < 0)
		return -1;
	if (!new->no_run && !new->no_wait &&
	    new_session_run(store, new, &(struct client_result){ 0 }, err) < 0)
		return -1;
	if (args_has(args, "json"))
		return session_load(store, new->session.row.id, &new->session, err);
	output_path(new->no_run ? new->session.row.tree : new->session.row.name);
	return 0;
}

static int run_tries(struct context *context, const struct args *args, struct policy_flags *flags,
		     const struct task *given, struct error *err)
{
	auto_json cJSON *array = json_array();
	auto_free char *folder = NULL;
	auto_free char *stem = NULL;
	AUTO(session) first = { 0 };
	auto_strv agents = { 0 };
	auto_strv names = { 0 };

	args_list(args, "agent", &agents);
	if (tries_name(&context->store, &context->scope, new_name(args), given->prompt,
		       count_tries(args), &stem, &names, err) < 0 ||
	    (!args_has(args, "no-run") && check_agents(context, flags, &agents, given, err) < 0))
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(new_session) new = { .task = *given, .start.name = names.items[i] };

		new.task.prompt = str_dup(given->prompt);
		new.task.asked_agent = agents.len ? agents.items[i * agents.len / names.len] : NULL;
		new.task.detach = true;
		if (i)
			follow_first(&first, folder, &new);
		if (create(context, args, flags, &new, err) < 0 ||
		    (!i && session_load(&context->store, new.session.row.id, &first, err) < 0) ||
		    start_try(args, &context->store, &new, stem, err) < 0)
			return i ? err_hint(err, "The tries before %s stay.", names.items[i]) : -1;
		str_take(&folder, workspace_start_folder(&first.space));
		describe_json_now(json_add_object(array, NULL), &context->store, &new.session);
	}
	if (args_has(args, "json"))
		output_json(array);
	output_hint("To see them side by side:", "sessions compare %s", stem);
	return STATUS_OK;
}

static int new_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(policy_flags) flags = { 0 };
	AUTO(new_session) new = { .start.name = new_name(args) };

	if (check_usage(args, err) < 0 || policy_flags_from_args(args, &flags, err) < 0 ||
	    context_open(&context, err) < 0 || task_from_args(args, &new.task, err) < 0)
		return fail_early(err);
	if (count_tries(args))
		return run_tries(&context, args, &flags, &new.task, err) < 0 ? fail_early(err)
									     : STATUS_OK;
	if (create(&context, args, &flags, &new, err) < 0)
		return fail_early(err);
	int status = use(args, &context.store, &new, err);
	if (new.discarded)
		output_note("Nothing ran, so session %s was not kept.", new.session.row.name);
	return status;
}

const struct command cmd_new = {
	.name = "new",
	.summary = "Create a session, and run an agent, a command or a shell in its sandbox",
	.description =
		"The session gets a tree of its own, on the branch sessions/NAME, from the "
		"current HEAD. Without NAME, it is named after its prompt. By default the tree is "
		"a linked worktree, whose commits reach your "
		"repository by themselves; what is only staged does not cross. In a clone's tree, "
		"git on the host sees no repository. The exit status is the command's own, or 125 "
		"if it "
		"could not be started.",
	.examples =
		ARGV("sessions new fix-login --agent codex --prompt 'Fix the login page'",
		     "sessions new check -- make test", "sessions new --clone --base origin/main",
		     "cd \"$(sessions new docs --no-run)\""),
	.operand = OPERAND_NEW_NAME,
	.operand_count = OPERANDS_OPTIONAL,
	.program = PROGRAM_OPTIONAL,
	.options = OPTIONS(
		{ .name = "clone", .help = "Make a private clone, whose commits wait for `fetch`" },
		{ .name = "review",
		  .excludes = ARGV("direct", "no-sandbox", "allow-domain", "allow-read",
				   "allow-write", "host-port", "env"),
		  .help = "For untrusted code: a clone with no credentials, cache or network" },
		{ .name = "direct",
		  .excludes = ARGV("clone", "base", "fetch", "branch", "pr"),
		  .help = "Work in this checkout, with its .git read-only; you commit" },
		{ .name = "base", .value = VALUE_REF, .help = "Start from REF" },
		{ .name = "fetch",
		  .help = "Fetch from the remotes first, and start from the latest" },
		{ .name = "branch",
		  .value = VALUE_BRANCH,
		  .help = "Work on this branch, which is made if it does not exist" },
		{ .name = "pr",
		  .value = VALUE_NUMBER,
		  .excludes = ARGV("base", "branch", "fetch"),
		  .help = "Start from this pull request, to which `sessions pr` then pushes" },
		{ .name = "with-changes",
		  .excludes = ARGV("base", "fetch", "pr", "direct", "review"),
		  .help = "Bring this checkout's uncommitted work along, staged as it is" },
		{ .name = "warm",
		  .excludes = ARGV("cold", "direct", "review"),
		  .help = "Copy the main checkout's build output, as well as its dependencies" },
		{ .name = "cold", .help = "Copy no dependencies from the main checkout" },
		{ .name = "here",
		  .help = "Start the command in this subfolder, as an agent or a shell does" },
		{ .name = "no-run",
		  .excludes = ARGV("rm", "detach"),
		  .help = "Only create it, and print its path" },
		{ .name = "continue",
		  .value = VALUE_CONVERSATION,
		  .excludes = ARGV("agent"),
		  .help = "Take over a conversation that was begun outside" },
		{ .name = "rm",
		  .excludes = ARGV("detach"),
		  .help = "Remove it at exit if nothing changed" },
		{ .name = "no-wait", .help = "With --detach, return while `setup` still runs" },
		{ .name = "tries",
		  .value = VALUE_NUMBER,
		  .help = "Start NAME-1, NAME-2 and so on, detached: so many for each --agent" },
		OPTION_JSON),
	.groups = OPTION_GROUPS(&task_option_group, &policy_flag_group),
	.passes_status = true,
	.run = new_run,
};

const struct command cmd_fork = {
	.name = "fork",
	.summary = "Create a session that goes on from where another is",
	.description = "The new session gets the other's commits, uncommitted work, dependencies, "
		       "policy and agent, and its "
		       "conversation where the agent's can be moved. Policy flags add to the "
		       "other's. The exit status is as for `new`.",
	.examples = ARGV("sessions fork fix-login other-way --prompt 'Try it with a cookie'",
			 "sessions fork fix-login earlier --at 2 --no-run"),
	.operand = OPERAND_SESSION,
	.needs_name = true,
	.second_operand = "NEW",
	.program = PROGRAM_OPTIONAL,
	.options = OPTIONS(
		{ .name = "at", .value = VALUE_NUMBER, .help = "Start from this checkpoint" },
		{ .name = "clone", .help = "Make a private clone, whose commits wait for `fetch`" },
		{ .name = "review",
		  .help = "For untrusted code: a clone with no credentials, cache or network" },
		{ .name = "branch", .value = VALUE_BRANCH, .help = "Work on this new branch" },
		{ .name = "cold", .help = "Copy no dependencies" },
		{ .name = "no-run",
		  .excludes = ARGV("rm", "detach"),
		  .help = "Only create it, and print its path" },
		{ .name = "rm",
		  .excludes = ARGV("detach"),
		  .help = "Remove it at exit if it has no work" },
		{ .name = "no-wait", .help = "With --detach, return while `setup` still runs" },
		OPTION_JSON),
	.groups = OPTION_GROUPS(&task_option_group, &policy_flag_group),
	.passes_status = true,
	.run = new_run,
};
