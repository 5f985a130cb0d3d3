/* The commands that set a shell up. */
#include <stdio.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/completion/scripts.h"

static void print_script(const char *stem, const char *extension)
{
	auto_free char *name = str_format("%s.%s", stem, extension);

	for (const struct completion_script *script = completion_scripts; script->name; script++)
		if (str_eq(script->name, name))
			fputs(script->text, stdout);
}

static int completion_run(const struct args *args, UNUSED struct error *err)
{
	print_script("completion", args_operand(args));
	return STATUS_OK;
}

static int shell_init_run(const struct args *args, struct error *err)
{
	print_script("init", str_eq(args_operand(args), "fish") ? "fish" : "sh");
	putchar('\n');
	return completion_run(args, err);
}

/* The shell's function calls `path` instead, so whoever gets here has not loaded it. */
static int cd_run(const struct args *args, struct error *err)
{
	auto_free char *name = text_shell_word(args_operand(args));

	error_set(err, ERROR_FAILURE,
		  "a program cannot change its shell's folder, so `cd` needs a function there");
	error_append(err, "In ~/.bashrc:                  eval \"$(sessions shell-init bash)\"");
	error_append(err, "In ~/.zshrc:                   eval \"$(sessions shell-init zsh)\"");
	error_append(err, "In ~/.config/fish/config.fish: sessions shell-init fish | source");
	return err_hint(err, "Or, just this once:            cd \"$(sessions path %s)\"", name);
}

const struct command cmd_completion = {
	.name = "completion",
	.summary = "Print the script that makes Tab work in a shell",
	.description = "An installation already puts it where each shell looks.",
	.examples =
		ARGV("eval \"$(sessions completion bash)\"", "sessions completion fish | source"),
	.operand = OPERAND_SHELL,
	.choices = COMPLETION_SHELLS,
	.run = completion_run,
};

const struct command cmd_shell_init = {
	.name = "shell-init",
	.summary = "Print the shell function for `sessions cd`, and completion",
	.description = "Load it from your shell's start-up file.",
	.examples =
		ARGV("eval \"$(sessions shell-init bash)\"", "eval \"$(sessions shell-init zsh)\"",
		     "sessions shell-init fish | source"),
	.operand = OPERAND_SHELL,
	.choices = COMPLETION_SHELLS,
	.run = shell_init_run,
};

const struct command cmd_cd = {
	.name = "cd",
	.summary = "Take your shell to a session's tree; needs `shell-init`",
	.description =
		"The session is active while your shell is there. That shell has no sandbox: if "
		"you or your prompt run git or a build there, you trust what the agent wrote.",
	.examples = ARGV("sessions cd fix-login"),
	.operand = OPERAND_SESSION,
	.run = cd_run,
};
