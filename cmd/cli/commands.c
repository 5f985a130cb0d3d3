#include "cmd/cli/commands.h"

#include <string.h>

#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"

#define COMMAND_ADDRESS(symbol) &(symbol),
const struct command *const commands[] = { COMMANDS(COMMAND_ADDRESS) NULL };

#define SECTION_OF(LIST) ((const struct command *const[]){ LIST(COMMAND_ADDRESS) NULL })
const struct command_section command_sections[] = {
	{ "Commands for daily work", SECTION_OF(DAILY_COMMANDS) },
	{ "Commands for finishing work", SECTION_OF(FINISH_COMMANDS) },
	{ "Commands for agents", SECTION_OF(AGENT_COMMANDS) },
	{ "Commands for the sandbox", SECTION_OF(SANDBOX_COMMANDS) },
	{ "Commands for trees and commits", SECTION_OF(TREE_COMMANDS) },
	{ "Commands for setting up", SECTION_OF(SETUP_COMMANDS) },
	{ 0 },
};

const struct command commands_root = {
	.name = "sessions",
	.summary =
		"Sandboxed working trees for coding agents, cleaned up when their work has merged",
	.options = OPTIONS({ .name = "C",
			     .letter = 'C',
			     .value = VALUE_FOLDER,
			     .repeats = true,
			     .help = "Change to this folder first" },
			   { .name = "host",
			     .value = VALUE_HOST,
			     .help = "Run the command on another machine, through your ssh" },
			   { .name = "help", .letter = 'h', .help = "Show the help" },
			   { .name = "version", .help = "Show the version" }),
};

/* What other tools call the same thing. These are hints, not aliases. */
static const char *habit_for(const char *name)
{
	static const struct {
		const char *typed, *ours;
	} habits[] = {
		{ "ls", "list" },   { "ps", "list" },       { "status", "list" },
		{ "add", "new" },   { "create", "new" },    { "remove", "rm" },
		{ "delete", "rm" }, { "prune", "cleanup" }, { "gc", "cleanup" },
		{ "kill", "stop" }, { "shell", "run" },
	};

	for (size_t i = 0; i < ARRAY_LEN(habits); i++)
		if (str_eq(name, habits[i].typed))
			return habits[i].ours;
	return NULL;
}

int commands_find(const char *name, const struct command **found, struct error *err)
{
	auto_strv names = { 0 };

	for (size_t i = 0; commands[i]; i++) {
		if (str_eq(commands[i]->name, name)) {
			*found = commands[i];
			return 0;
		}
		if (!commands[i]->hidden)
			strv_add(&names, commands[i]->name);
	}
	const char *nearest = str_or(habit_for(name), text_nearest(name, strv_argv(&names)));
	error_set(err, ERROR_USAGE, "unknown command '%s'", name);
	if (nearest)
		error_append(err, "Did you mean '%s'?", nearest);
	return err_hint(err, "'sessions help' lists the commands.");
}

int commands_unknown_option(const char *written, struct error *err)
{
	const char *nearest = NULL;
	auto_strv names = { 0 };

	for (const struct option *option = commands_root.options; option->name; option++)
		strv_add(&names, option->name);
	nearest = text_nearest(written + strspn(written, "-"), strv_argv(&names));
	error_set(err, ERROR_USAGE, "unknown option '%s'", written);
	if (!nearest)
		return err_hint(err, "A command's options follow its name: see 'sessions help'.");
	auto_free char *word = command_option_word(command_option_named(&commands_root, nearest));
	return err_hint(err, "Did you mean '%s'?", word);
}
