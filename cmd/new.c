/* `new` and `fork`. */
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
#include "sessions/finish/fork.h"
#include "sessions/run/new_session.h"

static bool is_fork(const struct args *args)
{
	return args->command == &cmd_fork;
}

static const char *new_name(const struct args *args)
{
	return is_fork(args) ? args->operands.items[1] : args_operand(args);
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
	if (args_has(args, "no-wait") && !args_has(args, "detach"))
		return err_usage(err, "--no-wait goes with --detach");
	if (args_has(args, "json") && !args_has(args, "no-run") && !args_has(args, "no-wait"))
		return err_usage(
			err,
			"--json needs --no-run or --no-wait, since the output is the command's");
	return 0;
}

static int create_afresh(struct context *context, const struct args *args, struct new_session *new,
			 struct error *err)
{
	new->start.base = args_text(args, "base");
	new->start.fetch = args_has(args, "fetch");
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

static int create(struct context *context, const struct args *args, struct new_session *new,
		  struct error *err)
{
	AUTO(policy_flags) flags = { 0 };

	if (policy_flags_from_args(args, &flags, err) < 0 || context_open(context, err) < 0 ||
	    task_from_args(args, &new->task, err) < 0)
		return -1;
	flags.review = args_has(args, "review");
	new->start = (struct start_request){ .name = new_name(args),
					     .branch = args_text(args, "branch"),
					     .mode = args_has(args, "clone") || flags.review
							     ? MODE_CLONE
							     : MODE_WORKTREE,
					     .progress = progress_show,
					     .flags = &flags };
	new->has_warmth = args_has(args, "cold");
	new->no_run = args_has(args, "no-run");
	new->no_wait = args_has(args, "no-wait");
	progress_show("Creating", str_or(new_name(args), "a session"), 0, 0);
	int status = (is_fork(args) ? create_fork : create_afresh)(context, args, new, err);
	new->start.flags = NULL;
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

static int new_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(new_session) new = { 0 };

	if (check_usage(args, err) < 0 || create(&context, args, &new, err) < 0)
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
