#include "cmd/completion/line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/commands.h"

/* What the words before the cursor have said. */
struct line {
	const struct command *command; /* commands_root until one is named; NULL if it is unknown */
	const struct option *pending;  /* the next word is its value */
	struct strv given;             /* the names of the command's options so far */
	struct strv operands;
	bool options_ended;
	bool moved;        /* by -C */
	bool elsewhere;    /* it is about another machine, or a folder that cannot be entered */
	const char *typed; /* of the value or operand at the cursor */
};

static void line_free(struct line *line)
{
	strv_free(&line->given);
	strv_free(&line->operands);
}

static void take_value(struct line *line, const struct option *option, const char *value)
{
	if (option->value == VALUE_HOST)
		line->elsewhere = true;
	if (line->command != &commands_root || option->value != VALUE_FOLDER)
		return;
	auto_free char *folder = completion_expand_path(value);
	line->moved = true;
	line->elsewhere |= chdir(folder) < 0;
}

static const struct option *option_in(const struct line *line, const char *word)
{
	auto_free char *written = str_ndup(word, strcspn(word, "="));

	return command_option_written(line->command, written);
}

static void take_option(struct line *line, const char *word)
{
	const struct option *option = option_in(line, word);
	const char *equals = strchr(word, '=');

	if (!option)
		return;
	strv_add(&line->given, option->name);
	if (equals)
		take_value(line, option, equals + 1);
	else if (option->value != VALUE_NONE)
		line->pending = option;
}

static void take_word(struct line *line, const char *word)
{
	if (line->pending) {
		take_value(line, STEAL(line->pending), word);
	} else if (!line->options_ended && str_eq(word, "--")) {
		line->options_ended = true;
	} else if (!line->options_ended && word[0] == '-' && word[1]) {
		take_option(line, word);
	} else if (line->command != &commands_root) {
		strv_add(&line->operands, word);
	} else {
		strv_free(&line->given);
		if (commands_find(word, &line->command, NULL) < 0)
			line->command = NULL;
	}
}

static bool excludes(const struct option *option, const char *name)
{
	return option->excludes && str_in(name, option->excludes);
}

static bool may_follow(const struct line *line, const struct option *option)
{
	VEC_EACH(name, &line->given)
		if ((str_eq(*name, option->name) && !option->repeats) || excludes(option, *name) ||
		    excludes(command_option_named(line->command, *name), option->name))
			return false;
	return true;
}

static void offer_option(const struct option *option, struct offer *offer)
{
	auto_free char *word = command_option_word(option);

	offer_add(offer, word, option->help);
}

static void offer_options(const struct line *line, struct offer *offer)
{
	const struct option *option = NULL;

	for (size_t i = 0; (option = command_option_at(line->command, i)); i++)
		if (may_follow(line, option))
			offer_option(option, offer);
	if (line->command != &commands_root)
		offer_option(command_option_named(&commands_root, "help"), offer);
}

static void offer_commands(struct offer *offer)
{
	for (size_t i = 0; commands[i]; i++)
		if (!commands[i]->hidden)
			offer_add(offer, commands[i]->name, commands[i]->summary);
}

/* The shell would look in its own folder, and not in that of -C. */
static void offer_paths(const struct line *line, enum offer_kind kind, struct offer *offer)
{
	if (line->moved && !(*line->typed && strchr("/~$", *line->typed)))
		completion_add_paths(offer, line->typed, kind == OFFER_FOLDERS);
	else
		offer->kind = kind;
}

/* Those that this machine has to be asked for. */
static void offer_local_values(const struct line *line, enum value_kind kind, struct offer *offer)
{
	if (line->elsewhere)
		return;
	if (kind == VALUE_PATH || kind == VALUE_FOLDER)
		offer_paths(line, kind == VALUE_PATH ? OFFER_FILES : OFFER_FOLDERS, offer);
	else if (kind == VALUE_REF || kind == VALUE_BRANCH)
		completion_add_refs(offer, kind == VALUE_BRANCH);
	else if (kind == VALUE_SESSION)
		completion_add_sessions(offer, false);
	else if (kind == VALUE_VARIABLE)
		completion_add_variables(offer);
}

static void offer_values(const struct line *line, enum value_kind kind, struct offer *offer)
{
	if (kind == VALUE_HOST)
		completion_add_hosts(offer);
	else if (kind == VALUE_AGENT || kind == VALUE_CONVERSATION)
		completion_add_agents(offer, kind == VALUE_AGENT ? "" : ":");
	else
		offer_local_values(line, kind, offer);
}

static void offer_option_values(const struct line *line, const struct option *option,
				struct offer *offer)
{
	offer_add_all(offer, option->choices);
	offer_values(line, option->value, offer);
}

static void offer_setting_values(const struct line *line, const char *key, struct offer *offer)
{
	if (completion_is_switch(key))
		offer_add_all(offer, ARGV("true", "false"));
	else if (str_ends(key, "Paths"))
		offer_values(line, VALUE_PATH, offer);
	else if (str_eq(key, "agent"))
		offer_values(line, VALUE_AGENT, offer);
	else if (str_eq(key, "base"))
		offer_values(line, VALUE_REF, offer);
	else if (str_eq(key, "sandbox.env"))
		offer_values(line, VALUE_VARIABLE, offer);
}

static void offer_operands(const struct line *line, enum operand_kind kind, struct offer *offer)
{
	bool removed = kind == OPERAND_REMOVED_SESSION || strv_has(&line->given, "purge");

	if (kind == OPERAND_COMMAND)
		offer_commands(offer);
	if (kind == OPERAND_SETTING || kind == OPERAND_ASSIGNMENT)
		completion_add_settings(offer);
	if (kind == OPERAND_AGENT)
		offer_values(line, VALUE_AGENT, offer);
	if (kind == OPERAND_PATH)
		offer_values(line, VALUE_PATH, offer);
	if (kind == OPERAND_SESSION)
		offer_values(line, VALUE_SESSION, offer);
	if (removed && !line->elsewhere)
		completion_add_sessions(offer, true);
	if (kind == OPERAND_REQUEST && !line->elsewhere)
		completion_add_requests(offer);
}

static void offer_within_action(const struct line *line, struct offer *offer)
{
	const char *const *operands = strv_argv(&line->operands);

	for (const struct command_action *action = line->command->actions; action->name; action++) {
		if (!operands[0])
			offer_add(offer, action->name, action->help);
		else if (!str_eq(operands[0], action->name))
			continue;
		else if (!operands[1])
			offer_operands(line, action->operand, offer);
		else if (action->operand == OPERAND_ASSIGNMENT)
			offer_setting_values(line, operands[1], offer);
	}
}

static void offer_next_operand(const struct line *line, struct offer *offer)
{
	const struct command *command = line->command;
	enum operand_count count = command->operand_count;

	if (command == &commands_root) {
		offer_commands(offer);
	} else if (command->actions) {
		offer_within_action(line, offer);
	} else if (!line->operands.len || count == OPERANDS_ANY || count == OPERANDS_ONE_OR_MORE) {
		offer_add_all(offer, command->choices);
		offer_operands(line, command->operand, offer);
		offer_drop(offer, &line->operands);
	} else if (command->program == PROGRAM_REQUIRED) {
		offer_add(offer, "--", "The command to run follows");
	}
}

static void offer_after_equals(struct line *line, struct offer *offer)
{
	const struct option *option = option_in(line, line->typed);
	const char *value = strchr(line->typed, '=') + 1;

	offer->lead = str_ndup(line->typed, (size_t)(value - line->typed));
	line->typed = value;
	if (option)
		offer_option_values(line, option, offer);
}

void completion_for_line(const struct strv *words, struct offer *offer)
{
	AUTO(line) line = { .command = &commands_root };

	for (size_t i = 0; i + 1 < words->len && line.command; i++)
		take_word(&line, words->items[i]);
	if (!words->len || !line.command)
		return;
	line.typed = words->items[words->len - 1];
	if (line.pending)
		offer_option_values(&line, line.pending, offer);
	else if (line.options_ended && line.command->program != PROGRAM_NONE)
		/* An agent is the program already, and these are its arguments. */
		offer->kind =
			strv_has(&line.given, "agent") || line.command->program == PROGRAM_PATHS
				? OFFER_FILES
				: OFFER_PROGRAM;
	else if (line.options_ended || line.typed[0] != '-')
		offer_next_operand(&line, offer);
	else if (strchr(line.typed, '='))
		offer_after_equals(&line, offer);
	else
		offer_options(&line, offer);
}

enum {
	WORD_COLUMN = 20,
	/* More than half of most terminals, so that readline gives each entry a line. */
	ENTRY_WIDTH = 78,
};

struct typed_line {
	struct strv words; /* without the program's name; the last ends at the cursor */
	char quote;        /* that is open at the cursor, or 0 */
	bool dangling;     /* it ends with a backslash that escapes nothing yet */
};

static void typed_line_free(struct typed_line *line)
{
	strv_free(&line->words);
}

static bool escapes(char quote, char next)
{
	return !quote || (quote == '"' && strchr("$`\"\\", next));
}

/* Returns the end of the word. Nothing is expanded. */
static const char *read_word(const char *at, struct typed_line *line, struct buf *word)
{
	for (; *at && (line->quote || !isspace((unsigned char)*at)); at++) {
		if (*at == '\\' && escapes(line->quote, at[1])) {
			line->dangling = !at[1];
			if (at[1])
				buf_add_char(word, *++at);
		} else if (*at == line->quote) {
			line->quote = 0;
		} else if (!line->quote && strchr("'\"", *at)) {
			line->quote = *at;
		} else {
			buf_add_char(word, *at);
		}
	}
	return at;
}

static void split(const char *at, struct typed_line *line)
{
	auto_buf program = { 0 };

	at = read_word(at + strspn(at, " \t\n"), line, &program);
	while (*at) {
		struct buf word = { 0 };

		while (isspace((unsigned char)*at))
			at++;
		at = read_word(at, line, &word);
		strv_add_owned(&line->words, buf_steal(&word));
	}
}

static void add_quoted(struct buf *reply, const char *text, char quote)
{
	for (; *text; text++) {
		if ((quote == '\'' && *text == '\'') || (quote == '"' && *text == '!'))
			buf_format(reply, "%c\\%c%c", quote, *text, quote);
		else if (quote ? escapes(quote, *text)
			       : !!strchr(" !\"#$&'()*;<>?[\\]^`{|}~", *text))
			buf_format(reply, "\\%c", *text);
		else
			buf_add_char(reply, *text);
	}
}

/* What was typed stays as it is, and the `rest` of the candidate follows in the same quotes. */
static void print_replacement(const struct typed_line *line, const char *tail, const char *rest)
{
	auto_buf reply = { 0 };

	buf_add(&reply, tail, strlen(tail) - (line->dangling && *tail));
	add_quoted(&reply, rest, line->quote);
	const char *text = buf_str(&reply);
	/* Readline takes a quote at either end of the reply for the one that opens or closes it. */
	if (line->quote && *text == line->quote)
		putchar(line->quote);
	fputs(text, stdout);
	if (line->quote && reply.len && text[reply.len - 1] == line->quote)
		putchar(line->quote);
	putchar('\n');
}

static void print_listed(const struct candidate *candidate)
{
	if (!candidate->meaning) {
		puts(candidate->word);
		return;
	}
	auto_free char *entry =
		str_format("%-*s %s", WORD_COLUMN, candidate->word, candidate->meaning);
	auto_free char *cut = text_truncate(entry, ENTRY_WIDTH);
	printf("%-*s\n", ENTRY_WIDTH, cut);
}

void completion_answer_bash(const char *line, const char *tail, bool only_listing)
{
	AUTO(typed_line) typed = { 0 };
	AUTO(offer) offer = { 0 };

	split(line, &typed);
	completion_for_line(&typed.words, &offer);
	puts(offer_kind_name(&offer));
	VEC_EACH(candidate, &offer) {
		const char *start =
			typed.words.items[typed.words.len - 1] + strlen(str_or(offer.lead, ""));
		const char *rest = str_after(candidate->word, start);

		if (rest && only_listing)
			print_listed(candidate);
		else if (rest)
			print_replacement(&typed, tail, rest);
	}
}
