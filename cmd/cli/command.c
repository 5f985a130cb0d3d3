#include "cmd/cli/command.h"

#include "base/buf.h"
#include "base/str.h"

/* The entry at *index, or NULL after taking the table's length off *index. */
static const struct option *table_entry(const struct option *table, size_t *index)
{
	for (; table && table->name; table++, (*index)--)
		if (*index == 0)
			return table;
	return NULL;
}

const struct option *command_option_at(const struct command *command, size_t index)
{
	const struct option *option = table_entry(command->options, &index);

	for (size_t i = 0; !option && command->groups && command->groups[i]; i++)
		option = table_entry(command->groups[i]->options, &index);
	return option;
}

const struct option *command_option_named(const struct command *command, const char *name)
{
	const struct option *option = NULL;

	for (size_t i = 0; (option = command_option_at(command, i)); i++)
		if (str_eq(option->name, name))
			break;
	return option;
}

const struct option *command_option_written(const struct command *command, const char *written)
{
	const struct option *option = NULL;

	if (str_starts(written, "--"))
		return written[2] && written[3] ? command_option_named(command, written + 2) : NULL;
	for (size_t i = 0; (option = command_option_at(command, i)); i++)
		if (option->letter && option->letter == written[1] && !written[2])
			break;
	return option;
}

void command_choices(const struct command *command, struct strv *words)
{
	strv_add_all(words, command->choices);
	for (const struct command_action *action = command->actions; action && action->name;
	     action++)
		strv_add(words, action->name);
}

const char *command_operand_name(const struct command *command)
{
	static const char *const names[] = {
		[OPERAND_SESSION] = "NAME",    [OPERAND_REMOVED_SESSION] = "NAME",
		[OPERAND_NEW_NAME] = "NAME",   [OPERAND_PATH] = "PATH",
		[OPERAND_COMMAND] = "COMMAND", [OPERAND_STATUS] = "STATUS",
		[OPERAND_TEXT] = "TEXT",       [OPERAND_REQUEST] = "ID",
		[OPERAND_AGENT] = "AGENT",     [OPERAND_SHELL] = "SHELL",
		[OPERAND_SETTING] = "KEY",     [OPERAND_ASSIGNMENT] = "KEY",
		[OPERAND_ACTION] = "ACTION",
	};

	return names[command->operand];
}

/* NULL for a flag. */
static char *value_name(const struct option *option)
{
	static const char *const names[] = {
		[VALUE_TEXT] = "TEXT",     [VALUE_PATH] = "PATH",
		[VALUE_FOLDER] = "DIR",    [VALUE_REF] = "REF",
		[VALUE_BRANCH] = "BRANCH", [VALUE_SESSION] = "NAME",
		[VALUE_AGENT] = "AGENT",   [VALUE_CONVERSATION] = "AGENT:ID",
		[VALUE_VARIABLE] = "NAME", [VALUE_HOST] = "HOST",
		[VALUE_NUMBER] = "N",      [VALUE_AGE] = "AGE",
		[VALUE_CHOICE] = NULL,
	};
	auto_strv choices = { 0 };

	if (option->value_name || option->value != VALUE_CHOICE)
		return str_dup(str_or(option->value_name, names[option->value]));
	strv_add_all(&choices, option->choices);
	return strv_join(&choices, "|");
}

char *command_option_word(const struct option *option)
{
	return str_format("%s%s", option->name[1] ? "--" : "-", option->name);
}

char *command_option_term(const struct option *option)
{
	auto_free char *word = command_option_word(option);
	auto_free char *value = value_name(option);
	struct buf term = { 0 };

	if (option->letter && option->name[1])
		buf_format(&term, "-%c, ", option->letter);
	buf_add_str(&term, word);
	if (value)
		buf_format(&term, " %s", value);
	return buf_steal(&term);
}

char *command_option_meaning(const struct option *option)
{
	struct buf meaning = { 0 };

	buf_add_str(&meaning, str_or(option->help, ""));
	/* Where the term does not list them. */
	for (size_t i = 0; option->value_name && option->choices && option->choices[i]; i++)
		buf_format(&meaning, "%s %s", i ? "," : ":", option->choices[i]);
	if (option->repeats)
		buf_add_str(&meaning, " (repeatable)");
	return buf_steal(&meaning);
}

char *command_synopsis(const struct command *command)
{
	enum operand_count count = command->operand_count;
	bool optional = count == OPERANDS_OPTIONAL || count == OPERANDS_ANY;
	bool several = count == OPERANDS_ONE_OR_MORE || count == OPERANDS_ANY;
	auto_strv choices = { 0 };
	struct buf line = { 0 };

	command_choices(command, &choices);
	buf_format(&line, "sessions %s", command->name);
	if (command_option_at(command, 0))
		buf_add_str(&line, " [OPTIONS]");
	for (size_t i = 0; i < choices.len; i++)
		buf_format(&line, "%c%s", i ? '|' : ' ', choices.items[i]);
	if (choices.len)
		buf_add_str(&line, several ? " ..." : "");
	else if (command->operand != OPERAND_NONE)
		buf_format(&line, " %s%s%s%s", optional ? "[" : "", command_operand_name(command),
			   several ? "..." : "", optional ? "]" : "");
	if (command->second_operand)
		buf_format(&line, " [%s]", command->second_operand);
	if (command->program == PROGRAM_PATHS)
		buf_add_str(&line, " [-- PATH...]");
	else if (command->program != PROGRAM_NONE)
		buf_add_str(&line,
			    command->program == PROGRAM_REQUIRED ? " -- CMD..." : " [-- CMD...]");
	return buf_steal(&line);
}

void command_usages(const struct command *command, struct strv *lines)
{
	if (!command->actions)
		strv_add_owned(lines, command_synopsis(command));
	for (const struct command_action *action = command->actions; action && action->name;
	     action++)
		strv_format(lines, "sessions %s %s [OPTIONS]%s%s", command->name, action->name,
			    action->operands ? " " : "", str_or(action->operands, ""));
}
