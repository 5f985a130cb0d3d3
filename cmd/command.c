#include "cmd/command.h"

#include "base/buf.h"
#include "base/str.h"
#include "base/strv.h"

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

const char *command_operand_name(const struct command *command)
{
	static const char *const names[] = {
		[OPERAND_SESSION] = "NAME",    [OPERAND_REMOVED_SESSION] = "NAME",
		[OPERAND_NEW_NAME] = "NAME",   [OPERAND_PATH] = "PATH",
		[OPERAND_COMMAND] = "COMMAND", [OPERAND_STATUS] = "STATUS",
		[OPERAND_TEXT] = "TEXT",       [OPERAND_REQUEST] = "ID",
	};

	return names[command->operand];
}

char *command_value_name(const struct option *option)
{
	static const char *const names[] = {
		[VALUE_TEXT] = "TEXT", [VALUE_PATH] = "PATH", [VALUE_REF] = "REF",
		[VALUE_NUMBER] = "N",  [VALUE_AGE] = "AGE",   [VALUE_CHOICE] = NULL,
	};
	auto_strv choices = { 0 };

	if (option->value_name || option->value != VALUE_CHOICE)
		return str_dup(str_or(option->value_name, names[option->value]));
	strv_add_all(&choices, option->choices);
	return strv_join(&choices, "|");
}

char *command_synopsis(const struct command *command)
{
	enum operand_count count = command->operand_count;
	bool optional = count == OPERANDS_OPTIONAL || count == OPERANDS_ANY;
	bool several = count == OPERANDS_ONE_OR_MORE || count == OPERANDS_ANY;
	struct buf line = { 0 };

	buf_format(&line, "sessions %s", command->name);
	if (command_option_at(command, 0))
		buf_add_str(&line, " [OPTIONS]");
	if (command->operand != OPERAND_NONE)
		buf_format(&line, " %s%s%s%s", optional ? "[" : "", command_operand_name(command),
			   several ? "..." : "", optional ? "]" : "");
	if (command->second_operand)
		buf_format(&line, " [%s]", command->second_operand);
	if (command->program != PROGRAM_NONE)
		buf_add_str(&line,
			    command->program == PROGRAM_REQUIRED ? " -- CMD..." : " [-- CMD...]");
	return buf_steal(&line);
}
