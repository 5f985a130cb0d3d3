/* What a request asks for, as it travels and as a person reads it. No system calls. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
	REQUEST_MAX_REASON_BYTES = 1000,
	REQUEST_MAX_PATHS = 16,
};

/* A domain, or paths with a command, or `outside` with a command. All strings are owned. */
struct request {
	char *reason;
	char *domain;
	struct strv read, write;
	bool outside;
	char *folder; /* where the command starts */
	struct strv command;
};

/* Every failure is a usage error. */
int request_check(const struct request *request, struct error *err);

/* Append it as the fields of a message. */
void request_encode(const struct request *request, struct strv *fields);
/* From NULL-terminated fields, which may be hostile. What it gives has passed request_check. */
int request_parse(const char *const *fields, struct request *request, struct error *err);

/* One word for bash, with no control character, that no other text shares. The caller frees. */
char *request_quote(const char *text);
/* The command as a line of such words. The caller frees. */
char *request_command_line(const struct request *request);
/* One line: what it asks for, and the agent's reason. The caller frees. */
char *request_summary(const struct request *request);

void request_free(struct request *request);
