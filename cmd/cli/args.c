#include "cmd/cli/args.h"

#include <stdio.h>
#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/cli/commands.h"

static const struct arg *find_given(const struct args *args, const struct option *option)
{
	VEC_EACH(arg, &args->given)
		if (arg->option == option)
			return arg;
	return NULL;
}

static const struct option *declared(const struct args *args, const char *name)
{
	const struct option *option = command_option_named(args->command, name);

	/* Answering "not given" would turn a slip in our code into an ignored option. */
	if (!option) {
		fprintf(stderr, "sessions: bug: '%s' has no --%s\n", args->command->name, name);
		abort();
	}
	return option;
}

static int unknown_option(const struct command *command, const char *written, struct error *err)
{
	const struct option *global = command_option_written(&commands_root, written);
	const struct option *option = NULL;
	auto_strv names = { 0 };

	for (size_t i = 0; (option = command_option_at(command, i)); i++)
		strv_add(&names, option->name);
	strv_add(&names, "help");
	const char *nearest = text_nearest(written + strspn(written, "-"), strv_argv(&names));
	error_set(err, ERROR_USAGE, "unknown option '%s'", written);
	if (global && global->value != VALUE_NONE) {
		auto_free char *term = command_option_term(global);

		return err_hint(err, "It goes first: sessions %s %s", term, command->name);
	}
	if (nearest)
		return err_hint(err, "Did you mean '--%s'?", nearest);
	if (command->program != PROGRAM_NONE)
		return err_hint(err, "A command to run goes after '--', with its own options.");
	return -1;
}

static char *join_choices(const char *const *choices)
{
	auto_strv list = { 0 };

	strv_add_all(&list, choices);
	return strv_join(&list, ", ");
}

static int not_a_choice(const char *taker, const char *const *choices, const char *text,
			struct error *err)
{
	const char *nearest = text_nearest(text, choices);
	auto_free char *allowed = join_choices(choices);

	error_set(err, ERROR_USAGE, "%s takes one of %s, not '%s'", taker, allowed, text);
	return nearest ? err_hint(err, "Did you mean '%s'?", nearest) : -1;
}

static int parse_choice(struct arg *arg, struct error *err)
{
	const char *const *choices = arg->option->choices;
	auto_free char *word = command_option_word(arg->option);

	for (arg->number = 0; choices[arg->number]; arg->number++)
		if (str_eq(choices[arg->number], arg->text))
			return 0;
	return not_a_choice(word, choices, arg->text, err);
}

static int parse_value(struct arg *arg, struct error *err)
{
	auto_error cause = { 0 };

	switch (arg->option->value) {
	case VALUE_NUMBER:
		if (!str_to_int(arg->text, &arg->number) || arg->number < 0)
			return err_usage(err, "--%s takes a whole number, not '%s'",
					 arg->option->name, arg->text);
		return 0;
	case VALUE_AGE:
		if (units_parse_age(arg->text, &arg->number, &cause) < 0)
			return err_usage(err, "--%s: %s", arg->option->name, cause.message);
		return 0;
	case VALUE_CHOICE:
		return parse_choice(arg, err);
	default:
		return 0;
	}
}

/* Takes the option at words[*at], and steps onto its value if that is the next word. */
static int parse_option(struct args *args, const char *const *words, size_t *at, struct error *err)
{
	const char *equals = strchrnul(words[*at], '=');
	auto_free char *written = str_ndup(words[*at], (size_t)(equals - words[*at]));
	const struct option *option = command_option_written(args->command, written);
	struct arg arg = { .option = option, .text = *equals ? equals + 1 : NULL };

	if (!option)
		return unknown_option(args->command, written, err);
	if (option->value == VALUE_NONE && arg.text)
		return err_usage(err, "--%s takes no value", option->name);
	if (option->value != VALUE_NONE) {
		/* In `--base --clone` the value was forgotten. One that starts so needs the `=`. */
		if (!arg.text && words[*at + 1] && !str_starts(words[*at + 1], "--"))
			arg.text = words[++*at];
		if (!arg.text || !*arg.text)
			return err_usage(err, "--%s needs a value", option->name);
		if (!option->repeats && find_given(args, option))
			return err_usage(err, "--%s was given more than once", option->name);
		if (parse_value(&arg, err) < 0)
			return -1;
	}
	*VEC_PUSH(&args->given) = arg;
	return 0;
}

static int check_exclusions(const struct args *args, struct error *err)
{
	VEC_EACH(arg, &args->given)
		for (const char *const *other = arg->option->excludes; other && *other; other++)
			if (args_has(args, *other))
				return err_usage(err, "--%s cannot be combined with --%s",
						 arg->option->name, *other);
	return 0;
}

static int check_operands(struct args *args, struct error *err)
{
	const struct command *command = args->command;
	enum operand_count count = command->operand_count;
	size_t least = count == OPERANDS_ONE || count == OPERANDS_ONE_OR_MORE ? 1 : 0;
	size_t most = count == OPERANDS_ONE || count == OPERANDS_OPTIONAL ? 1 : SIZE_MAX;
	auto_strv choices = { 0 };

	command_choices(command, &choices);
	if (command->operand == OPERAND_NONE)
		least = most = 0;
	if (command->second_operand)
		most = 2;
	if (args->operands.len < least && choices.len) {
		auto_free char *allowed = join_choices(strv_argv(&choices));

		return err_usage(err, "%s needs one of %s", command->name, allowed);
	}
	args->lacks_name = args->operands.len < least && command->operand == OPERAND_SESSION &&
			   !command->needs_name && !command->hidden;
	if (args->operands.len < least && !args->lacks_name)
		return err_usage(err, "%s is missing", command_operand_name(command));
	if (choices.len && args->operands.len && !strv_has(&choices, args_operand(args)))
		return not_a_choice(command->name, strv_argv(&choices), args_operand(args), err);
	if (args->operands.len > most) {
		error_set(err, ERROR_USAGE, "unexpected argument '%s'", args->operands.items[most]);
		if (command->program != PROGRAM_NONE && command->program != PROGRAM_PATHS)
			error_append(err, "A command to run goes after '--'.");
		return -1;
	}
	if (command->program == PROGRAM_REQUIRED && !args->program.len)
		return err_usage(err, "the command to run is missing: give it after '--'");
	return 0;
}

static int parse_words(struct args *args, const char *const *words, struct error *err)
{
	bool takes_program = args->command->program != PROGRAM_NONE;

	for (size_t at = 0; words[at]; at++) {
		if (str_eq(words[at], "--")) {
			/* Before the session's name, it only ends the options. */
			if (args->command->program == PROGRAM_PATHS && !args->operands.len &&
			    words[at + 1])
				strv_add(&args->operands, words[++at]);
			strv_add_all(takes_program ? &args->program : &args->operands,
				     words + at + 1);
			break;
		}
		if (str_in(words[at], ARGV("--help", "-h"))) {
			args->wants_help = true;
			return 0;
		}
		if (words[at][0] != '-' || !words[at][1])
			strv_add(&args->operands, words[at]);
		else if (parse_option(args, words, &at, err) < 0)
			return -1;
	}
	return check_exclusions(args, err) < 0 ? -1 : check_operands(args, err);
}

int args_parse(const struct command *command, const char *const *words, struct args *args,
	       struct error *err)
{
	args->command = command;
	if (parse_words(args, words, err) == 0)
		return 0;
	args_append_usage(args, err);
	return -1;
}

void args_append_usage(const struct args *args, struct error *err)
{
	auto_free char *synopsis = command_synopsis(args->command);

	error_append(err, "Usage: %s (see 'sessions help %s')", synopsis, args->command->name);
}

void args_free(struct args *args)
{
	free(args->given.items);
	strv_free(&args->operands);
	strv_free(&args->program);
	*args = (struct args){ 0 };
}

const char *args_operand(const struct args *args)
{
	return strv_argv(&args->operands)[0];
}

bool args_has(const struct args *args, const char *name)
{
	return find_given(args, declared(args, name)) != NULL;
}

const char *args_text(const struct args *args, const char *name)
{
	const struct arg *arg = find_given(args, declared(args, name));

	return arg ? arg->text : NULL;
}

int64_t args_number(const struct args *args, const char *name, int64_t fallback)
{
	const struct arg *arg = find_given(args, declared(args, name));

	return arg ? arg->number : fallback;
}

void args_list(const struct args *args, const char *name, struct strv *values)
{
	const struct option *option = declared(args, name);

	VEC_EACH(arg, &args->given)
		if (arg->option == option)
			strv_add(values, arg->text);
}
