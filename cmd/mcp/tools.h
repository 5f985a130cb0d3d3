/* The tools: which part of each command a model may use, and how its arguments become words. */
#pragma once

#include "base/json.h"
#include "cmd/cli/command.h"
#include "sessions/store/session.h"

enum tool_effect {
	TOOL_LISTS, /* the server answers by itself */
	TOOL_READS,
	TOOL_CHECKS, /* it runs the work in a scratch session */
	TOOL_SENDS,  /* it wakes the session `name`, if that is parked */
	TOOL_STOPS,
	TOOL_CREATES, /* its command prints the new session as JSON */
};

struct parameter;

struct tool {
	const struct command *command;
	enum tool_effect effect;
	const char *description; /* in place of the command's, if that tells of what is left out */
	const struct parameter *parameters;
};

/* NULL if there is none of that name. */
const struct tool *tools_find(const char *name);
/* Add the definition of each to an array. */
void tools_describe(cJSON *array);

/*
 * Check `arguments`, which may be NULL, and add the command line from the command's name on. Each
 * session must be one of `own`, and is written as its id.
 */
int tool_command_line(const struct tool *tool, const cJSON *arguments, const struct sessions *own,
		      struct strv *words, struct error *err);
