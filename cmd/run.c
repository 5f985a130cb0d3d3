#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/task.h"
#include "cmd/ui/summary.h"
#include "sessions/config/settings.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/message.h"

/* The supervisor has the last word, but by then the running agent's record would be replaced. */
static int check_not_running(const struct store *store, const struct session *session,
			     struct error *err)
{
	const char *name = session->row.name;

	if (!lock_is_held(store, LOCK_RUN, session->row.id))
		return 0;
	error_set(err, ERROR_FAILURE, MESSAGE_RUNNING, name, name, name, name);
	return err_hint(err, "To tell its agent more: sessions send %s TEXT", name);
}

static int prepare(struct store *store, struct session *session, const struct args *args,
		   struct task *task, struct error *err)
{
	AUTO(config) config = { 0 };

	if (session_require_ready(session, err) < 0 ||
	    session_settings(store, session, &config, err) < 0 ||
	    agent_record_load(session->space.dir, &task->agent.record, err) < 0 ||
	    task_choose(task, args, &config, args_text(args, "agent"), err) < 0)
		return -1;
	if (!task->agent.record.agent)
		return 0;
	if (check_not_running(store, session, err) < 0 ||
	    task_check(task, store, &config.sandbox, err) < 0)
		return -1;
	return task_assign(task, store, session, err);
}

static int run_run(const struct args *args, struct error *err)
{
	AUTO(context) context = { 0 };
	AUTO(session) session = { 0 };
	AUTO(task) task = { 0 };
	struct client_result result = { 0 };

	if (context_open_session(&context, args_operand(args), &session, err) < 0 ||
	    prepare(&context.store, &session, args, &task, err) < 0 ||
	    task_start(&task, &context.store, &session, &result, err) < 0)
		return -1;
	if (!result.is_detached)
		summary_print(&context.store, &session);
	return result.status;
}

const struct command cmd_run = {
	.name = "run",
	.summary = "Start or resume a session's agent, or a shell, in its sandbox",
	.description =
		"A session has one run at a time, and how it ends becomes the session's "
		"status. Without CMD, its agent goes on with its conversation and takes the queued "
		"messages; without an agent, your shell starts. The exit status is the command's "
		"own, or 125 if it could not be started.",
	.examples =
		ARGV("sessions run fix-login", "sessions run fix-login --prompt 'Now add a test'",
		     "sessions run fix-login -- make test"),
	.operand = OPERAND_SESSION,
	.program = PROGRAM_OPTIONAL,
	.groups = OPTION_GROUPS(&task_option_group),
	.passes_status = true,
	.run = run_run,
};
