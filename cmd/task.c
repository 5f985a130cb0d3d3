#include "cmd/task.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/ui/output.h"
#include "sessions/agents/home.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/messages/inbox.h"
#include "sessions/policy/launch_policy.h"

const struct option_group task_option_group = {
	.title = "Agent",
	.options = OPTIONS(
		{ .name = "agent",
		  .value = VALUE_AGENT,
		  .help = "Run this agent; what follows -- is added to its arguments" },
		{ .name = "prompt",
		  .value = VALUE_TEXT,
		  .excludes = ARGV("prompt-file"),
		  .help = "Tell the agent what to do" },
		{ .name = "prompt-file",
		  .value = VALUE_PATH,
		  .help = "Read the prompt from a file, or with - from standard input" },
		{ .name = "headless", .help = "Ask nothing, and end when the work is done" },
		{ .name = "detach", .help = "Leave it running in the background; see `attach`" }),
};

/* The prompt has used up standard input, so what is typed later has to come from the terminal. */
static void return_to_terminal(void)
{
	auto_close int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	if (terminal >= 0 && isatty(STDOUT_FILENO))
		dup2(terminal, STDIN_FILENO);
}

static int read_prompt_file(const char *path, struct buf *text, struct error *err)
{
	auto_close int file = -1;

	if (str_eq(path, "-")) {
		if (fs_read_fd(STDIN_FILENO, LAUNCH_MAX_PROMPT, text, err) < 0)
			return err_wrap(err, "cannot read the prompt");
		return_to_terminal();
		return 0;
	}
	/* It may be a pipe, as from <(command). */
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return err_sys(err, "cannot open the prompt file '%s'", path);
	if (fs_read_fd(file, LAUNCH_MAX_PROMPT, text, err) < 0)
		return err_wrap(err, "cannot read the prompt file '%s'", path);
	return 0;
}

static int read_prompt(struct task *task, struct error *err)
{
	const struct args *args = task->args;
	auto_buf text = { 0 };

	if (args_has(args, "prompt"))
		buf_add_str(&text, args_text(args, "prompt"));
	else if (!args_has(args, "prompt-file"))
		return 0;
	else if (read_prompt_file(args_text(args, "prompt-file"), &text, err) < 0)
		return -1;
	if (strlen(buf_str(&text)) != text.len)
		return err_usage(err, "the prompt holds a NUL byte, so it is not text");
	if (strspn(text.data, " \t\r\n") == text.len)
		return err_usage(err, "the prompt is empty");
	if (text.len > LAUNCH_MAX_PROMPT)
		return err_usage(err, "a prompt may take %d KiB: name a file in it instead",
				 LAUNCH_MAX_PROMPT / 1024);
	task->prompt = buf_steal(&text);
	return 0;
}

/* NULL for a command or a shell. */
static const char *choose_name(const struct task *task, const struct config *config,
			       const char *asked)
{
	if (asked || (task->args->program.len && !task->prompt))
		return asked;
	return str_or(task->agent.record.agent, config->agent);
}

int task_choose(struct task *task, const struct args *args, const struct config *config,
		const char *name, struct error *err)
{
	struct agent_record *record = &task->agent.record;

	task->args = args;
	if (read_prompt(task, err) < 0)
		return -1;
	auto_free char *chosen = str_dup(choose_name(task, config, name));
	if (!str_eq(chosen, record->agent))
		agent_record_free(record);
	if (!chosen && (task->prompt || (args_has(args, "headless") && !args->program.len))) {
		error_set(err, ERROR_USAGE, "%s needs an agent",
			  task->prompt ? "a prompt" : "--headless");
		return err_hint(err, "Add --agent, or choose one for good: "
				     "sessions config set agent NAME");
	}
	if (!chosen)
		return 0;
	str_set(&record->agent, chosen);
	record->headless = record->headless || args_has(args, "headless");
	if (args->program.len) {
		strv_free(&record->args);
		strv_add_all(&record->args, strv_argv(&args->program));
	}
	if (!task->prompt)
		task->prompt = str_dup(record->prompt);
	return agent_preset_find(config->agents, chosen, &task->agent.preset, err);
}

int task_check(const struct task *task, const struct store *store,
	       const struct sandbox_settings *settings, struct error *err)
{
	if (!task->agent.record.agent)
		return 0;
	if (launch_check_installed(&task->agent.preset, err) < 0)
		return -1;
	return settings->enabled.on ? agent_home_check(store, &task->agent.preset, err) : 0;
}

int task_assign(struct task *task, struct store *store, struct session *session, struct error *err)
{
	struct agent_record *record = &task->agent.record;
	struct session_row *row = &session->row;

	if (!record->agent)
		return 0;
	str_set(&record->prompt, task->prompt);
	str_set(&row->agent, record->agent);
	if (!row->prompt)
		row->prompt = str_dup(task->prompt);
	if (agent_record_save(session->space.dir, record, err) < 0)
		return -1;
	return session_save_details(store, session, err);
}

/* Unless its hooks have been heard, the agent has not had its prompt, and has nothing to resume. */
static void undo_first_start(const struct task *task, const struct session *session)
{
	const struct agent_record *saved = &task->agent.record;
	AUTO(agent_record) now = { 0 };

	if (agent_record_load(session->space.dir, &now, NULL) < 0 || !now.agent ||
	    now.started != saved->started || !str_eq(now.conversation, saved->conversation))
		return;
	now.started = false;
	str_set(&now.prompt, task->prompt);
	agent_record_save(session->space.dir, &now, NULL);
}

static int start_agent(struct task *task, struct store *store, const struct session *session,
		       const char *prompt, struct client_result *result, struct error *err)
{
	struct agent *agent = &task->agent;
	bool had_started = agent->record.started;
	AUTO(launch) launch = { 0 };

	/* With nothing to do, a person who runs a headless agent again has come to talk to it. */
	if (!prompt && !args_has(task->args, "headless") && isatty(STDIN_FILENO))
		agent->record.headless = false;
	if (launch_check(agent, prompt, err) < 0 ||
	    launch_prepare(store, session, agent, prompt, &launch, err) < 0)
		return -1;
	const struct client_request request = {
		.argv = strv_argv(&launch.argv),
		.env = strv_argv(&launch.env),
		.detach = args_has(task->args, "detach"),
		.headless = agent->record.headless,
	};
	if (client_start(store, session, &request, result, err) == 0)
		return 0;
	if (!had_started)
		undo_first_start(task, session);
	return -1;
}

int task_start(struct task *task, struct store *store, const struct session *session,
	       struct client_result *result, struct error *err)
{
	const struct client_request plain = { .argv = strv_argv(&task->args->program),
					      .detach = args_has(task->args, "detach"),
					      .headless = args_has(task->args, "headless") };
	AUTO(taken_message) taken = { 0 };
	auto_error lost = { 0 };

	if (!task->agent.record.agent && !*plain.argv && !plain.detach && output_can_ask())
		output_note("Starting a shell in session %s: 'exit' ends it, Ctrl-\\ detaches.",
			    session->row.name);
	if (!task->agent.record.agent)
		return client_start(store, session, &plain, result, err);
	if (!task->prompt && launch_takes_prompt(&task->agent) &&
	    inbox_take(store, session->row.id, &taken, err) < 0)
		return -1;
	if (start_agent(task, store, session, str_or(task->prompt, taken.text), result, err) == 0)
		return 0;
	if (inbox_put_back(store, &taken, &lost) < 0)
		output_warning("%s", lost.message);
	return -1;
}

void task_free(struct task *task)
{
	agent_free(&task->agent);
	free(task->prompt);
}
