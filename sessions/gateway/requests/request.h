/* What a request asks for, as it travels and as a person reads it. No system calls. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
	ASK_MAX_REASON_BYTES = 1000,
	ASK_MAX_PATHS = 16,
};

/* A domain, or paths with a command, or `outside` with a command. All strings are owned. */
struct ask {
	char *reason;
	char *domain;
	struct strv read, write;
	bool outside;
	char *folder; /* where the command starts */
	struct strv command;
};

/* Every failure is a usage error. */
int ask_check(const struct ask *ask, struct error *err);

/* Append it as the fields of a message. */
void ask_encode(const struct ask *ask, struct strv *fields);
/* From NULL-terminated fields, which may be hostile. What it gives has passed ask_check. */
int ask_parse(const char *const *fields, struct ask *ask, struct error *err);

/* One word for bash, with no control character, that no other text shares. The caller frees. */
char *ask_quote(const char *text);
/* The command as a line of such words. The caller frees. */
char *ask_command_line(const struct ask *ask);

void ask_free(struct ask *ask);
