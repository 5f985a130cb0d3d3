/* Writes sessions(1) for the build, by filling a template from the command table. */
#include <stdio.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "sessions/config/keys.h"

enum {
	MAX_TEMPLATE_BYTES = 1024 * 1024,
	SOURCE_WIDTH = 78,
};

/* Add `len` bytes so that roff prints them as they are, but for `code`, which becomes bold. */
static void add_escaped(struct buf *out, const char *text, size_t len, bool *in_code)
{
	static const char special[] = "\\-'~";
	static const char *const spelt[] = { "\\e", "\\-", "\\(aq", "\\(ti" };

	for (size_t i = 0; i < len; i++) {
		const char *found = strchr(special, text[i]);

		if (text[i] == '`') {
			*in_code = !*in_code;
			buf_add_str(out, *in_code ? "\\fB" : "\\fR");
		} else if (found) {
			buf_add_str(out, spelt[found - special]);
		} else {
			buf_add_char(out, text[i]);
		}
	}
}

/* A line that starts with a dot would be a request. */
static void flush_line(struct buf *line)
{
	printf("%s%s\n", *buf_str(line) == '.' ? "\\&" : "", buf_str(line));
	buf_truncate(line, 0);
}

static void print_verbatim(const char *text, const char *font)
{
	auto_buf line = { 0 };
	bool in_code = false;

	buf_format(&line, "\\f%s", font);
	add_escaped(&line, text, strlen(text), &in_code);
	buf_add_str(&line, "\\fR");
	flush_line(&line);
}

/* Running text, in which "\n" starts a paragraph. */
static void print_text(const char *text)
{
	auto_buf line = { 0 };
	bool in_code = false;

	while (*text) {
		size_t len = strcspn(text, " \n");
		auto_buf word = { 0 };

		add_escaped(&word, text, len, &in_code);
		if (line.len && line.len + word.len >= SOURCE_WIDTH)
			flush_line(&line);
		buf_format(&line, "%s%s", line.len ? " " : "", buf_str(&word));
		if (text[len] == '\n') {
			flush_line(&line);
			puts(".PP");
		}
		text += len + strspn(text + len, " \n");
	}
	flush_line(&line);
}

static void print_entry(const char *term, const char *meaning)
{
	puts(".TP");
	print_verbatim(term, "B");
	print_text(meaning);
}

static void print_options(const struct option *option)
{
	for (; option && option->name; option++) {
		auto_free char *term = command_option_term(option);
		auto_free char *meaning = command_option_meaning(option);

		print_entry(term, meaning);
	}
}

static void print_lines(const char *const *lines, const char *font)
{
	puts(".EX");
	for (; *lines; lines++)
		print_verbatim(*lines, font);
	puts(".EE");
}

static void print_command(const struct command *command)
{
	auto_free char *summary =
		str_format("%s. %s", command->summary, str_or(command->description, ""));
	auto_strv usages = { 0 };

	command_usages(command, &usages);
	printf(".SS %s\n", command->name);
	print_lines(strv_argv(&usages), "B");
	puts(".PP");
	print_text(summary);
	for (const struct command_action *action = command->actions; action && action->name;
	     action++)
		print_entry(action->name, action->help);
	print_options(command->options);
	for (size_t i = 0; command->groups && command->groups[i]; i++) {
		printf(".PP\n%s:\n", command->groups[i]->title);
		print_options(command->groups[i]->options);
	}
	if (!command->examples)
		return;
	puts(".PP\nFor example:\n.RS 4");
	print_lines(command->examples, "R");
	puts(".RE");
}

static void print_commands(void)
{
	for (size_t i = 0; commands[i]; i++)
		if (!commands[i]->hidden)
			print_command(commands[i]);
}

static void print_settings(void)
{
	for (const struct config_key *key = config_keys; key->name; key++) {
		auto_free char *initial = config_key_default(key);
		auto_free char *term = str_format("%s = %s", key->name, initial);
		auto_free char *meaning = config_key_meaning(key);

		print_entry(term, meaning);
	}
}

static int manual_run(const struct args *args, struct error *err)
{
	auto_buf template = { 0 };

	if (fs_read(AT_FDCWD, args_operand(args), MAX_TEMPLATE_BYTES, &template, err) < 0)
		return -1;
	for (char *rest = buf_str(&template), *line = NULL; (line = str_next(&rest, '\n'));) {
		if (str_eq(line, "@OPTIONS@"))
			print_options(commands_root.options);
		else if (str_eq(line, "@COMMANDS@"))
			print_commands();
		else if (str_eq(line, "@SETTINGS@"))
			print_settings();
		else if (str_starts(line, ".TH "))
			printf("%s \"sessions " SESSIONS_VERSION "\"\n", line);
		else
			puts(line);
	}
	return STATUS_OK;
}

const struct command cmd_manual = {
	.name = "__manual",
	.summary = "Print the manual page, given its hand-written part",
	.operand = OPERAND_PATH,
	.hidden = true,
	.run = manual_run,
};
