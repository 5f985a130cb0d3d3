/* A session's agent, and the command line that starts or resumes it. */
#pragma once

#include "sessions/presets/preset.h"
#include "sessions/presets/record.h"
#include "sessions/store/session.h"

enum {
	/* A prompt is one argument, and the kernel takes none longer than 128 KiB. */
	LAUNCH_MAX_PROMPT = 100 * 1024
};

/* Set for an agent that starts with something to do, whose start is therefore not its prompt. */
#define LAUNCH_PROMPT_VARIABLE "SESSIONS_HAS_PROMPT"

struct agent {
	struct agent_record record;
	struct agent_preset preset;
};

/* Start `agent` zeroed. In a session without one, record.agent stays NULL. Needs no database. */
int agent_load(const struct session *session, struct agent *agent, struct error *err);
void agent_free(struct agent *agent);

/* Whether the next launch goes on with a conversation. */
bool launch_resumes(const struct agent *agent);
/* Whether the next launch would mishandle a prompt, which must then go through the queue. */
bool launch_types_prompt(const struct agent *agent);
/* Whether a prompt can be given on the command line, in the record's mode. */
bool launch_takes_prompt(const struct agent *agent);
/* Whether it can start in the record's mode with `prompt`, which may be NULL. */
int launch_check(const struct agent *agent, const char *prompt, struct error *err);

/* The argv that gives the session's agent one more prompt, in the mode of its last run. */
int launch_follow_up(const struct session *session, const char *prompt, struct strv *argv,
		     struct error *err);

struct launch {
	struct strv argv;
	struct strv env; /* NAME=VALUE, on top of the session's */
};

/* Make all ready for a run with `prompt`, and save the record as it will then be. */
int launch_prepare(struct store *store, const struct session *session, struct agent *agent,
		   const char *prompt, struct launch *launch, struct error *err);
void launch_free(struct launch *launch);
