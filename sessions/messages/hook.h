/* What an agent's hook tells `sessions notify`. None of it is trusted. */
#pragma once

#include "sessions/store/status.h"

enum {
	HOOK_MAX_BYTES = 1024 * 1024
};

/* Only running, needs_input and active can be reported. */
int hook_parse_status(const char *word, enum status *status, struct error *err);
/* The conversation that a hook's JSON names, or NULL. The caller frees. */
char *hook_find_conversation(const char *json, size_t len);
