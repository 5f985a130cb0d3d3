#include "cmd/cli/help.h"

#include <stdio.h>

#include "base/text.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/ui/output.h"

enum {
	PAGE_WIDTH = 80,
	COMMAND_COLUMN = 15,
	OPTION_COLUMN = 26,
	ENTRY_GAP = 2,
	NARROWEST_MEANING = 30, /* with less room beside its term, it goes below */
	NARROW_COLUMN = 6,
};

static size_t page_width(void)
{
	size_t width = output_width();

	return width && width < PAGE_WIDTH ? width : PAGE_WIDTH;
}

/* Fill lines that start at column `indent`, where the cursor already is. */
static void print_wrapped(const char *text, int indent)
{
	size_t width = page_width();
	auto_strv lines = { 0 };

	text_wrap(text, width > (size_t)indent ? width - (size_t)indent : 1, &lines);
	VEC_EACH(line, &lines)
		printf("%*s%s\n", line == lines.items ? 0 : indent, "", *line);
}

static void print_heading(const char *title)
{
	printf("\n%s%s:%s\n", output_style(STYLE_BOLD), title, output_style(STYLE_PLAIN));
}

static void print_entry(const char *term, const char *meaning, int column)
{
	int used = printf("  %s", term);

	if (page_width() < (size_t)column + NARROWEST_MEANING)
		column = NARROW_COLUMN;
	if (used + ENTRY_GAP > column) {
		putchar('\n');
		used = 0;
	}
	printf("%*s", column - used, "");
	print_wrapped(meaning, column);
}

static void print_options(const struct option *option, int column)
{
	for (; option && option->name; option++) {
		auto_free char *term = command_option_term(option);
		auto_free char *meaning = command_option_meaning(option);

		print_entry(term, meaning, column);
	}
}

void help_command(const struct command *command)
{
	auto_strv usages = { 0 };

	command_usages(command, &usages);
	print_wrapped(command->summary, 0);
	putchar('\n');
	for (size_t i = 0; i < usages.len; i++)
		printf("%6s %s\n", i ? "or:" : "Usage:", usages.items[i]);
	if (command->description) {
		putchar('\n');
		print_wrapped(command->description, 0);
	}
	if (command->actions)
		print_heading("Actions");
	for (const struct command_action *action = command->actions; action && action->name;
	     action++)
		print_entry(action->name, action->help, COMMAND_COLUMN);
	print_heading("Options");
	print_options(command->options, OPTION_COLUMN);
	print_entry("-h, --help", "Show this help", OPTION_COLUMN);
	for (size_t i = 0; command->groups && command->groups[i]; i++) {
		print_heading(command->groups[i]->title);
		print_options(command->groups[i]->options, OPTION_COLUMN);
	}
	if (command->examples)
		print_heading("Examples");
	for (size_t i = 0; command->examples && command->examples[i]; i++)
		printf("  %s\n", command->examples[i]);
}

void help_overview(void)
{
	print_wrapped(commands_root.summary, 0);
	puts("\nUsage: sessions [OPTIONS] COMMAND [ARGUMENTS]");
	for (const struct command_section *section = command_sections; section->title; section++) {
		print_heading(section->title);
		for (const struct command *const *each = section->commands; *each; each++)
			print_entry((*each)->name, (*each)->summary, COMMAND_COLUMN);
	}
	print_heading("Options");
	print_options(commands_root.options, COMMAND_COLUMN);
	print_heading("Exit status");
	print_entry("0, 1, 2", "Success, failure, wrong usage", COMMAND_COLUMN);
	print_entry("3", "Refused in order to protect work", COMMAND_COLUMN);
	print_entry("125", "A command to run could not be started; if it ran, its own status",
		    COMMAND_COLUMN);
	print_wrapped(
		"\n'sessions help COMMAND' describes one command, and 'man sessions' all of them.",
		0);
}

static int help_run(const struct args *args, struct error *err)
{
	const struct command *command = NULL;

	if (!args_operand(args)) {
		help_overview();
		return 0;
	}
	if (commands_find(args_operand(args), &command, err) < 0)
		return -1;
	help_command(command);
	return 0;
}

const struct command cmd_help = {
	.name = "help",
	.summary = "List the commands, or describe one",
	.operand = OPERAND_COMMAND,
	.operand_count = OPERANDS_OPTIONAL,
	.run = help_run,
};
