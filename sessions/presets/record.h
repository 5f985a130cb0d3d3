/*
 * The file `agent.json` in a session's folder: which agent works there, and in which conversation.
 * It outlives removal, is out of the sandbox's sight, and needs no database. `dir` is space.dir.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum { AGENT_CONVERSATION_MAX = 128 };

struct agent_record {
	char *agent;        /* NULL if the session has none */
	char *conversation; /* NULL until it is known */
	bool started;       /* there is something to resume */
	bool headless;
	struct strv args; /* the user's own */
	char *prompt;     /* the first one, while no run has taken it */
};

/* Start `record` zeroed. Without a file it stays so. */
int agent_record_load(const char *dir, struct agent_record *record, struct error *err);
int agent_record_save(const char *dir, const struct agent_record *record, struct error *err);
/*
 * Note the id that the agent reported, which also means that it has started. Fails unless the id is
 * valid. Changes nothing in a session without an agent.
 */
int agent_record_set_conversation(const char *dir, const char *id, struct error *err);
/* Letters, digits, '-', '_' and '.', starting with a letter or digit: safe as an argument. */
bool agent_conversation_is_valid(const char *id);
void agent_record_free(struct agent_record *record);
