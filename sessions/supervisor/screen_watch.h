/* Looks at the screen of a run that has gone quiet, for what no hook reports: a dialog, or a first
 * prompt. */
#pragma once

#include "sessions/supervisor/typist.h"

struct screen_watch {
	bool is_agent;
	bool began_idle;          /* an agent, with nothing to do */
	struct strv prompt_signs; /* empty if the run began with something to do */
	int64_t seen_output;      /* the time of the last output that was looked at */
	bool suspects;            /* that screen counts as a dialog, if it stays for long enough */
};

void screen_watch_start(struct screen_watch *watch, const struct session *session, bool has_prompt);
/* Sets activity->at_dialog, or reports the prompt on the agent's behalf. */
void screen_watch_look(struct screen_watch *watch, const struct typist *typist,
		       struct activity *activity, int64_t now);
/* When to look next, or NEVER. */
int64_t screen_watch_deadline(const struct screen_watch *watch, const struct activity *activity);
void screen_watch_free(struct screen_watch *watch);
