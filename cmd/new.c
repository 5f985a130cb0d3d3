#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/cli/policy_flags.h"
#include "cmd/task.h"
#include "cmd/ui/describe.h"
#include "cmd/ui/progress.h"
#include "cmd/ui/suggest.h"
#include "cmd/ui/summary.h"
#include "sessions/agents/handoff.h"
#include "sessions/cleanup/unused.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/create.h"
#include "sessions/lifecycle/from_pull_request.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/run/setup.h"
#include "sessions/supervisor/client.h"

enum {
	NOT_FOUND = 127
};

static int check_usage(const struct args *args, struct error *err)
{
	if (args_operand(args) && names_check(args_operand(args), err) < 0)
		return -1;
	if (args_has(args, "branch") && start_check_branch(args_text(args, "branch"), err) < 0)
		return -1;
	if (args_number(args, "pr", 1) < 1)
		return err_usage(err, "--pr takes the number of a pull request");
	if (args_has(args, "no-run") && args->program.len && !args_has(args, "agent") &&
	    !args_has(args, "continue"))
		return err_usage(err, "--no-run runs nothing, so it takes no command");
	if (args_has(args, "json") && !args_has(args, "no-run"))
		return err_usage(err, "--json needs --no-run, since the output is the command's");
	return 0;
}

static enum session_mode choose_mode(const struct args *args)
{
	if (args_has(args, "direct"))
		return MODE_DIRECT;
	return args_has(args, "clone") || args_has(args, "review") ? MODE_CLONE : MODE_WORKTREE;
}

/* All that can be wrong with the agent is found before there is a session to undo. */
static int choose_task(const struct store *store, const struct args *args,
		       const struct config *config, struct task *task, struct takeover *takeover,
		       struct error *err)
{
	if (args_has(args, "continue") &&
	    takeover_find(takeover, args_text(args, "continue"), err) < 0)
		return -1;
	if (task_choose(task, args, config, str_or(takeover->agent, args_text(args, "agent")),
			err) < 0)
		return -1;
	if (args_has(args, "no-run") || !task->agent.record.agent)
		return 0;
	if (launch_check(&task->agent, task->prompt, err) < 0)
		return -1;
	return task_check(task, store, &config->sandbox, err);
}

static int create(struct context *context, const struct args *args, struct task *task,
		  struct takeover *takeover, struct session *session, struct error *err)
{
	AUTO(policy_flags) flags = { 0 };
	AUTO(config) config = { 0 };

	if (policy_flags_from_args(args, &flags, err) < 0 || context_open(context, err) < 0)
		return -1;
	flags.review = args_has(args, "review");
	if (settings_load(&context->store, context->scope.repo.path, &flags, &config, err) < 0 ||
	    choose_task(&context->store, args, &config, task, takeover, err) < 0)
		return -1;
	struct start_request request = {
		.name = args_operand(args),
		.base = args_has(args, "base") ? args_text(args, "base") : config.base,
		.base_is_default = !args_has(args, "base"),
		.branch = args_text(args, "branch"),
		.fetch = args_has(args, "fetch"),
		.mode = choose_mode(args),
		.sandboxed = config.sandbox.enabled.on,
		.spare = config.spare && !flags.review,
		.flags = &flags,
	};
	int64_t pull = args_number(args, "pr", 0);
	progress_show("Creating", str_or(request.name, "a session"), 0, 0);
	if ((pull ? pull_join(&context->store, &context->scope, &config, pull, &request, session,
			      err)
		  : session_create(&context->store, &context->scope, &request, session, err)) < 0)
		return -1;
	progress_clear();
	suggest_cleanup(&context->store);
	if (!config.spare)
		spares_drop(&context->store, session->row.repo_id, &(int64_t){ 0 }, NULL);
	else if (request.spare && !pull)
		spares_order(&context->store, session);
	if (!request.sandboxed)
		output_warning("session '%s' has no sandbox: its commands can do all that you can",
			       session->row.name);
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

/* A command that never started should leave nothing behind, not even a taken name. */
static void discard(struct store *store, struct session *session)
{
	if (unused_purge(store, session))
		output_note("Nothing ran, so session %s was not kept.", session->row.name);
}

/* A script can end with 127 too, so look for the program itself. */
static bool was_missing(struct store *store, const struct session *session, const struct task *task,
			int status)
{
	const struct strv *program =
		task->agent.record.agent ? &task->agent.preset.command : &task->args->program;
	const char *script =
		"case $1 in */*) test -e \"$1\" ;; *) command -v -- \"$1\" >/dev/null ;; esac";
	const char *const *probe = ARGV("/bin/sh", "-c", script, "sh", strv_argv(program)[0]);

	return status == NOT_FOUND && program->len &&
	       client_exec(store, session, probe, &status, NULL) == 0 && status != 0;
}

static int give_agent(struct store *store, struct session *session, struct task *task,
		      const struct takeover *takeover, struct error *err)
{
	if (task_assign(task, store, session, err) < 0)
		return -1;
	if (!takeover->agent)
		return 0;
	if (takeover_place(store, session, takeover, err) < 0)
		return -1;
	agent_record_free(&task->agent.record);
	return agent_record_load(session->space.dir, &task->agent.record, err);
}

static int run_first(struct store *store, struct session *session, struct task *task,
		     struct error *err)
{
	struct client_result result = { 0 };

	if (task_start(task, store, session, &result, err) < 0) {
		discard(store, session);
		return -1;
	}
	if (result.is_detached)
		return STATUS_OK;
	if (was_missing(store, session, task, result.status))
		discard(store, session);
	else if (args_has(task->args, "rm"))
		remove_if_untouched(store, session);
	else
		summary_print(store, session);
	return result.status;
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
	AUTO(session) session = { 0 };
	AUTO(takeover) takeover = { 0 };
	AUTO(task) task = { 0 };

	if (check_usage(args, err) < 0 ||
	    create(&context, args, &task, &takeover, &session, err) < 0)
		return fail_early(err);
	if (give_agent(&context.store, &session, &task, &takeover, err) < 0) {
		discard(&context.store, &session);
		return -1;
	}
	if (setup_run(&context.store, &session, err) < 0)
		return -1;
	policy_flags_warn_of_unmatched(args, &session);
	if (!args_has(args, "no-run"))
		return run_first(&context.store, &session, &task, err);
	if (args_has(args, "json"))
		describe_print_json(&context.store, &session);
	else
		output_path(session.row.tree);
	return STATUS_OK;
}

const struct command cmd_new = {
	.name = "new",
	.summary = "Create a session, and run an agent, a command or a shell in its sandbox",
	.description =
		"The session gets a tree of its own, on the branch sessions/NAME, from the "
		"current HEAD. By default that is a linked worktree, whose commits reach your "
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
		OPTION_JSON),
	.groups = OPTION_GROUPS(&task_option_group, &policy_flag_group),
	.passes_status = true,
	.run = new_run,
};
