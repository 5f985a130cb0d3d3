/* Types a session's messages into its agent's terminal, one turn at a time, and answers to its
 * questions. */
#pragma once

#include "sessions/messages/activity.h"
#include "sessions/messages/report.h"
#include "sessions/terminal/console.h"

enum typist_phase {
	TYPIST_IDLE,
	TYPIST_PASTED,  /* Enter is still to come */
	TYPIST_ENTERED, /* the agent has given no sign of having taken it */
	TYPIST_IN_TURN,
};

struct typist {
	struct db *db;
	const struct session *session;
	struct console *console;
	enum typist_phase phase;
	enum typing drained; /* the queue holds nothing that this would let through */
	bool steers;         /* the message in hand */
	int enters;
	int64_t typed_at;
	int64_t message;  /* the last that was typed; 0 for one that the run began with */
	bool awaits_sign; /* that the agent has taken it */

	char *answer;         /* typed, and perhaps still to be entered; or NULL */
	struct strv question; /* the screen before that */
	int64_t answered_at;
};

/* Take the next step that `stance` allows. After a failure, the next call tries it again. */
int typist_step(struct typist *typist, struct activity *activity, struct stance stance, int64_t now,
		struct error *err);
/* When time alone may next give it something to do, after a step at `now`; or NEVER. */
int64_t typist_next_step(const struct typist *typist, int64_t now);

/* Confirm the last message, if this report shows that the agent took it. */
int typist_hear(struct typist *typist, const struct activity *activity,
		const struct agent_report *report, struct error *err);
/* The last message, if the agent is still at its prompt without a sign of it; otherwise 0. */
int64_t typist_missed_message(const struct typist *typist, int64_t now);

/* Fill `lines`, which is empty, with what the terminal shows, as plain text. */
void typist_read_screen(const struct typist *typist, struct strv *lines);
void typist_answer(struct typist *typist, struct activity *activity, const char *text, int64_t now);
void typist_free(struct typist *typist);
