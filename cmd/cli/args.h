/*
 * A command line, checked against the command's description. Options come before or after
 * operands, as `--name VALUE` or `--name=VALUE`, and are never abbreviated.
 */
#pragma once

#include <stdint.h>

#include "base/strv.h"
#include "cmd/cli/command.h"

struct arg {
	const struct option *option;
	const char *text; /* borrowed from the command line; NULL for a flag */
	int64_t number;   /* of a number; the seconds of an age; the index of a choice */
};

struct args {
	const struct command *command;
	struct {
		struct arg *items;
		size_t len, cap;
	} given; /* in the order of the command line */
	struct strv operands;
	struct strv program; /* what follows `--` */
	bool lacks_name; /* of a session, which is an error unless the working folder is in one */
	bool wants_help; /* if so, the rest is neither complete nor checked */
};

/* `words` follow the command's name and end with NULL. Every failure is a usage error. */
int args_parse(const struct command *command, const char *const *words, struct args *args,
	       struct error *err);
/* The line that ends those errors, for a command that finds one more of their kind. */
void args_append_usage(const struct args *args, struct error *err);
void args_free(struct args *args);

/* The first operand, or NULL. */
const char *args_operand(const struct args *args);

/* Options go by their name without dashes. Asking for one that the command lacks aborts. */
bool args_has(const struct args *args, const char *name);
/* The value as it was written, or NULL. */
const char *args_text(const struct args *args, const char *name);
/* A number, an age in seconds, or the index of a choice. */
int64_t args_number(const struct args *args, const char *name, int64_t fallback);
/* Add every value of an option that repeats. */
void args_list(const struct args *args, const char *name, struct strv *values);
