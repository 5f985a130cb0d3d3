#include "cmd/mcp/tools.h"

#include <string.h>

#include "base/str.h"
#include "cmd/cli/commands.h"
#include "cmd/mcp/roster.h"
#include "sessions/agents/launch.h"
#include "sessions/store/names.h"

/* Agents take text that starts with '/' or '!' for a command, which no permission rule stops. */
#define PREAMBLE "From another agent: "

enum { MAX_LIST_ITEMS = 100 };

enum parameter_kind {
	PARAMETER_OPTION, /* the command's option of the same name */
	PARAMETER_PROMPT, /* the same, with text for an agent */
	PARAMETER_SESSION,
	PARAMETER_SESSIONS,
	PARAMETER_NEW_NAME,
	PARAMETER_MESSAGE,
	PARAMETER_PATHS,
};

struct parameter {
	const char *name;
	enum parameter_kind kind;
	bool is_required;
	const char *help;     /* an option has its own */
	const char *fallback; /* the value of an option that is not given */
	bool is_single;       /* even if the option repeats */
};

/* In the order of the command line. */
#define PARAMETERS(...) ((const struct parameter[]){ __VA_ARGS__, { 0 } })

#define REQUIRED(key, type, text)                                                                  \
	{                                                                                          \
		.name = (key), .kind = (type), .is_required = true, .help = (text)                 \
	}
#define ONE_SESSION REQUIRED("name", PARAMETER_SESSION, "The session's name")
#define SOME_SESSIONS REQUIRED("names", PARAMETER_SESSIONS, "The sessions' names")
#define NEW_NAME(key)                                                                              \
	REQUIRED(key, PARAMETER_NEW_NAME, "The new session's name: letters, digits and dashes")

static const struct tool tools[] = {
	{ &cmd_new, TOOL_CREATES,
	  "The agent works in the background, on a branch and in a tree of its own, which starts "
	  "from the current HEAD without uncommitted work. Follow it with `wait`.",
	  PARAMETERS(NEW_NAME("name"), REQUIRED("prompt", PARAMETER_PROMPT, NULL),
		     { .name = "agent",
		       .is_single = true,
		       .help = "Run this agent, instead of the user's default" },
		     { .name = "base" }) },
	{ &cmd_list, TOOL_LISTS, "Only those that this server has made are listed.",
	  (const struct parameter[]){ { 0 } } },
	{ &cmd_show, TOOL_READS, NULL, PARAMETERS(ONE_SESSION) },
	{ &cmd_send, TOOL_SENDS,
	  "Messages are delivered in order, each as its own turn, once the agent is at its prompt. "
	  "A message cannot answer a question of an agent that needs input: only the user can.",
	  PARAMETERS(ONE_SESSION, REQUIRED("text", PARAMETER_MESSAGE, "The message")) },
	{ &cmd_wait, TOOL_READS,
	  "Without a status, any but 'running' will do. 'active' means that the agent has ended "
	  "its turn, and 'needs_input' that it waits for the user. If time runs out, call it "
	  "again.",
	  PARAMETERS(SOME_SESSIONS, { .name = "status" }, { .name = "any" },
		     { .name = "timeout", .fallback = "50s" }) },
	{ &cmd_screen, TOOL_READS, NULL, PARAMETERS(ONE_SESSION) },
	{ &cmd_diff, TOOL_READS, NULL,
	  PARAMETERS(ONE_SESSION,
		     { .name = "other", .kind = PARAMETER_SESSION, .help = "A second session" },
		     { .name = "stat" }, { .name = "last-turn" }, { .name = "since" },
		     { .name = "paths", .kind = PARAMETER_PATHS, .help = "Only these paths" }) },
	{ &cmd_check, TOOL_CHECKS, NULL, PARAMETERS(SOME_SESSIONS) },
	{ &cmd_fork, TOOL_CREATES,
	  "The new session gets the other's commits, uncommitted work, policy and agent, and its "
	  "conversation where that can be moved. It works in the background.",
	  PARAMETERS(ONE_SESSION, NEW_NAME("new"), { .name = "prompt", .kind = PARAMETER_PROMPT },
		     { .name = "at" }) },
	{ &cmd_stop, TOOL_STOPS, NULL, PARAMETERS(SOME_SESSIONS) },
};

const struct tool *tools_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(tools); i++)
		if (str_eq(tools[i].command->name, name))
			return &tools[i];
	return NULL;
}

/* NULL for an operand. */
static const struct option *option_of(const struct tool *tool, const struct parameter *parameter)
{
	return parameter->kind == PARAMETER_OPTION || parameter->kind == PARAMETER_PROMPT
		       ? command_option_named(tool->command, parameter->name)
		       : NULL;
}

static bool is_list(const struct parameter *parameter, const struct option *option)
{
	return option ? option->repeats && !parameter->is_single
		      : parameter->kind == PARAMETER_SESSIONS || parameter->kind == PARAMETER_PATHS;
}

static void describe_value(cJSON *schema, const struct option *option)
{
	enum value_kind kind = option ? option->value : VALUE_TEXT;
	auto_strv choices = { 0 };

	if (kind == VALUE_NONE)
		json_add_string(schema, "type", "boolean");
	else
		json_add_string(schema, "type", kind == VALUE_NUMBER ? "integer" : "string");
	strv_add_all(&choices, option ? option->choices : NULL);
	if (choices.len)
		json_add_strings(schema, "enum", &choices);
}

static void describe_parameter(cJSON *schema, const struct parameter *parameter,
			       const struct option *option)
{
	auto_free char *help =
		str_format("%s%s", str_or(parameter->help, option ? option->help : ""),
			   option && option->value == VALUE_AGE ? ", such as 30s or 10m" : "");

	json_add_string(schema, "description", help);
	if (parameter->fallback)
		json_add_string(schema, "default", parameter->fallback);
	if (is_list(parameter, option)) {
		json_add_string(schema, "type", "array");
		schema = json_add_object(schema, "items");
	}
	describe_value(schema, option);
}

static void describe_tool(cJSON *object, const struct tool *tool)
{
	const struct command *command = tool->command;
	const char *more = str_or(tool->description, command->description);
	auto_free char *description =
		str_format("%s.%s%s", command->summary, more ? " " : "", str_or(more, ""));
	auto_strv required = { 0 };

	json_add_string(object, "name", command->name);
	json_add_string(object, "description", description);
	cJSON *schema = json_add_object(object, "inputSchema");
	json_add_string(schema, "type", "object");
	cJSON *properties = json_add_object(schema, "properties");
	for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++) {
		describe_parameter(json_add_object(properties, parameter->name), parameter,
				   option_of(tool, parameter));
		if (parameter->is_required)
			strv_add(&required, parameter->name);
	}
	json_add_strings(schema, "required", &required);
	json_add_bool(schema, "additionalProperties", false);
	cJSON *annotations = json_add_object(object, "annotations");
	json_add_bool(annotations, "readOnlyHint",
		      tool->effect == TOOL_LISTS || tool->effect == TOOL_READS);
	json_add_bool(annotations, "destructiveHint", false);
}

void tools_describe(cJSON *array)
{
	for (size_t i = 0; i < ARRAY_LEN(tools); i++)
		describe_tool(json_add_object(array, NULL), &tools[i]);
}

/* A command line in the making. */
struct line {
	const struct tool *tool;
	const cJSON *arguments;
	const struct sessions *own;
	struct strv *words;
};

static int add_text(const struct line *line, const struct parameter *parameter, const cJSON *value,
		    struct error *err)
{
	const char *text = cJSON_GetStringValue(value);
	const char *key = parameter->name;
	const struct session *session = NULL;

	if (!text)
		return err_usage(err, "'%s' takes a string, not %s", key, json_kind(value));
	if (!text[strspn(text, " \t\r\n")])
		return err_usage(err, "'%s' is empty", key);
	if (strlen(text) > LAUNCH_MAX_PROMPT)
		return err_usage(err, "'%s' is longer than %d KiB", key, LAUNCH_MAX_PROMPT / 1024);
	switch (parameter->kind) {
	case PARAMETER_OPTION:
		if (*text == '-')
			return err_usage(err, "'%s' cannot start with a dash", key);
		strv_format(line->words, "--%s=%s", key, text);
		break;
	case PARAMETER_PROMPT:
		strv_format(line->words, "--%s=" PREAMBLE "%s", key, text);
		break;
	case PARAMETER_SESSION:
	case PARAMETER_SESSIONS:
		session = roster_find(line->own, text);
		if (!session)
			return err_refuse(
				err, "this server has no session called '%.80s': see `list`", text);
		strv_format(line->words, "%lld", (long long)session->row.id);
		break;
	case PARAMETER_NEW_NAME:
		if (names_check(text, err) < 0)
			return -1;
		strv_add(line->words, text);
		break;
	case PARAMETER_MESSAGE:
		strv_format(line->words, PREAMBLE "%s", text);
		break;
	case PARAMETER_PATHS:
		strv_add(line->words, text);
		break;
	}
	return 0;
}

static int add_list(const struct line *line, const struct parameter *parameter, const cJSON *list,
		    struct error *err)
{
	if (!cJSON_IsArray(list))
		return err_usage(err, "'%s' takes a list, not %s", parameter->name,
				 json_kind(list));
	/* Without a name, a command would choose sessions by itself. */
	if (parameter->is_required && !list->child)
		return err_usage(err, "'%s' is empty", parameter->name);
	if (cJSON_GetArraySize(list) > MAX_LIST_ITEMS)
		return err_usage(err, "'%s' takes %d at most", parameter->name, MAX_LIST_ITEMS);
	if (parameter->kind == PARAMETER_PATHS)
		strv_add(line->words, "--");
	for (const cJSON *item = list->child; item; item = item->next)
		if (add_text(line, parameter, item, err) < 0)
			return -1;
	return 0;
}

static int add_parameter(const struct line *line, const struct parameter *parameter,
			 struct error *err)
{
	const struct option *option = option_of(line->tool, parameter);
	const char *key = parameter->name;
	const cJSON *value = json_get(line->arguments, key);
	int64_t number = 0;

	if (!value || cJSON_IsNull(value)) {
		if (parameter->fallback)
			strv_format(line->words, "--%s=%s", key, parameter->fallback);
		return parameter->is_required ? err_usage(err, "'%s' is missing", key) : 0;
	}
	if (is_list(parameter, option))
		return add_list(line, parameter, value, err);
	if (option && option->value == VALUE_NONE) {
		if (cJSON_IsTrue(value))
			strv_format(line->words, "--%s", key);
		return cJSON_IsBool(value) ? 0 : err_usage(err, "'%s' takes true or false", key);
	}
	if (!option || option->value != VALUE_NUMBER)
		return add_text(line, parameter, value, err);
	if (!json_get_int(line->arguments, key, &number))
		return err_usage(err, "'%s' takes a whole number", key);
	strv_format(line->words, "--%s=%lld", key, (long long)number);
	return 0;
}

static int check_keys(const struct tool *tool, const cJSON *arguments, struct error *err)
{
	auto_strv keys = { 0 };

	for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
		strv_add(&keys, parameter->name);
	auto_free char *known = strv_join(&keys, ", ");
	for (const cJSON *item = arguments ? arguments->child : NULL; item; item = item->next)
		if (!strv_has(&keys, item->string))
			return err_usage(err, "`%s` has no argument '%.80s': it takes %s",
					 tool->command->name, item->string, str_or(known, "none"));
	return 0;
}

int tool_command_line(const struct tool *tool, const cJSON *arguments, const struct sessions *own,
		      struct strv *words, struct error *err)
{
	const struct line line = { tool, arguments, own, words };

	if (check_keys(tool, arguments, err) < 0)
		return -1;
	strv_add(words, tool->command->name);
	if (tool->effect == TOOL_CREATES)
		strv_add_all(words, ARGV("--detach", "--no-wait", "--json"));
	for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
		if (add_parameter(&line, parameter, err) < 0)
			return -1;
	return 0;
}
