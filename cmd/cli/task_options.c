#include "cmd/cli/task_options.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/ui/output.h"

const struct option_group task_option_group = {
	.title = "Agent",
	.options = OPTIONS(
		{ .name = "agent",
		  .value = VALUE_AGENT,
		  .repeats = true,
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

static int read_prompt(const struct args *args, struct task *task, struct error *err)
{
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

int task_from_args(const struct args *args, struct task *task, struct error *err)
{
	auto_strv agents = { 0 };

	args_list(args, "agent", &agents);
	if (agents.len > 1 && !command_option_named(args->command, "tries"))
		return err_usage(err, "--agent is given twice, which only `new` takes, as tries");
	task->asked_agent = args_text(args, "agent");
	task->program = &args->program;
	task->headless = args_has(args, "headless");
	task->detach = args_has(args, "detach");
	task->interactive = output_can_ask();
	return read_prompt(args, task, err);
}
