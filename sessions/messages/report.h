/* What an agent's hook tells `sessions notify`. None of it is trusted. */
#pragma once

#include "sessions/store/status.h"

enum { HOOK_MAX_BYTES = 1024 * 1024 };

struct agent_report {
	enum status status;
	char *conversation, *question; /* either may be NULL */
	bool is_of_tool;               /* it comes from the middle of a turn */
};

/* Only running, needs_input and active can be reported. */
int hook_parse_status(const char *word, enum status *status, struct error *err);
/* Fill in all but the status, from a hook's JSON or from the plain text of a question. */
void agent_report_read(struct agent_report *report, const char *input, size_t len);

/* As the fields of a wire message, and back. */
void agent_report_encode(const struct agent_report *report, struct strv *fields);
int agent_report_parse(const char *const *fields, struct agent_report *report, struct error *err);
void agent_report_free(struct agent_report *report);
