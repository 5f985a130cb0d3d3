/*
 * A command is described once. The parser, the help, the manual and completion all walk this
 * description.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_REFUSED = 3,
	STATUS_NOT_STARTED = 125,
};

/*
 * What follows an option. The parser checks numbers, ages and choices. The rest is text to it, and
 * tells completion what to offer.
 */
enum value_kind {
	VALUE_NONE, /* a flag */
	VALUE_TEXT,
	VALUE_PATH,
	VALUE_FOLDER,
	VALUE_REF, /* a branch, tag or commit */
	VALUE_BRANCH,
	VALUE_SESSION,
	VALUE_AGENT,
	VALUE_CONVERSATION, /* an agent, a colon and an id */
	VALUE_VARIABLE,     /* the name of one in the environment */
	VALUE_HOST,         /* a destination for ssh */
	VALUE_NUMBER,
	VALUE_AGE,
	VALUE_CHOICE,
};

struct option {
	const char *name; /* without the dashes; just the letter if it has no long form */
	char letter;      /* its short form, if it has one */
	enum value_kind value;
	const char *value_name; /* for the help; the kind has a default */
	const char *const *choices;
	bool repeats;                /* otherwise a second value is an error */
	const char *const *excludes; /* the options that it cannot be combined with */
	const char *help;
};

/* A table of options, written in place. It ends with an entry that has no name. */
#define OPTIONS(...) ((const struct option[]){ __VA_ARGS__, { 0 } })

/* Entries that mean the same wherever they appear. */
#define OPTION_JSON                                                                                \
	{                                                                                          \
		.name = "json", .help = "Print the result as JSON"                                 \
	}
#define OPTION_YES                                                                                 \
	{                                                                                          \
		.name = "yes", .letter = 'y', .help = "Answer every question with yes"             \
	}

/* Options that several commands share, under a heading of their own. */
struct option_group {
	const char *title;
	const struct option *options;
};

#define OPTION_GROUPS(...) ((const struct option_group *const[]){ __VA_ARGS__, NULL })

enum operand_kind {
	OPERAND_NONE,
	OPERAND_SESSION,         /* the name or id of a session */
	OPERAND_REMOVED_SESSION, /* the same, of one that was removed */
	OPERAND_NEW_NAME,
	OPERAND_PATH,
	OPERAND_COMMAND, /* the name of one of these commands */
	OPERAND_REQUEST, /* the id of one that waits */
	OPERAND_STATUS,  /* one that an agent can report */
	OPERAND_AGENT,
	OPERAND_SHELL,
	OPERAND_SETTING,    /* a key */
	OPERAND_ASSIGNMENT, /* a key, and then its values */
	OPERAND_ACTION,     /* one of the command's, and then that action's own operands */
	OPERAND_TEXT,
};

/* The `get` of `config get`. The parser checks its name, and leaves its operands to the command. */
struct command_action {
	const char *name;
	const char *operands; /* for the usage line, if it takes any */
	enum operand_kind operand;
	const char *help;
};

#define ACTIONS(...) ((const struct command_action[]){ __VA_ARGS__, { 0 } })

enum operand_count {
	OPERANDS_ONE,
	OPERANDS_OPTIONAL,
	OPERANDS_ONE_OR_MORE,
	OPERANDS_ANY,
};

/* Whether a program and its arguments follow `--`. If not, `--` only ends the options. */
enum program_use {
	PROGRAM_NONE,
	PROGRAM_OPTIONAL,
	PROGRAM_REQUIRED,
	PROGRAM_PATHS, /* paths follow it, and are found where a program would be */
};

struct args;

struct command {
	const char *name;
	const char *summary;         /* one line, without a full stop */
	const char *description;     /* optional; the help wraps it, and "\n" starts a new line */
	const char *const *examples; /* optional; whole command lines */
	enum operand_kind operand;
	enum operand_count operand_count;
	bool needs_name; /* otherwise, in a session's tree, that session stands for a missing
			    OPERAND_SESSION */
	const char *second_operand; /* the name of an optional one that follows OPERANDS_ONE */
	const char *const *choices; /* optional; all that the first operand may be */
	const struct command_action *actions; /* for OPERAND_ACTION */
	enum program_use program;
	const struct option *options;
	const struct option_group *const *groups;
	bool hidden; /* for our own use: the help does not list it */
	/* It ends with a program's status, so its own failures give STATUS_NOT_STARTED. */
	bool passes_status;
	/* Returns the exit status, or -1 with the error set. See cmd/cli/args.h. */
	int (*run)(const struct args *args, struct error *err);
};

/* Steps through a command's own options and then those of its groups. NULL after the last. */
const struct option *command_option_at(const struct command *command, size_t index);
const struct option *command_option_named(const struct command *command, const char *name);

/* The option that is written "--name" or "-x", or NULL. */
const struct option *command_option_written(const struct command *command, const char *written);
/* Add the words that the first operand is limited to: its choices, or the actions. */
void command_choices(const struct command *command, struct strv *words);

/* As the help writes them. The caller frees what is not const. */
const char *command_operand_name(const struct command *command); /* "NAME" */
char *command_option_word(const struct option *option);          /* "--idle", or "-C" */
char *command_option_term(const struct option *option);          /* "-n, --lines N" */
char *command_option_meaning(const struct option *option);
/* "sessions run [OPTIONS] NAME [-- CMD...]" */
char *command_synopsis(const struct command *command);
/* Add that line or, if the command has actions, one for each. */
void command_usages(const struct command *command, struct strv *lines);
