/* Types a session's messages into its agent's terminal, one turn at a time. For the supervisor. */
#pragma once

#include "sessions/messages/activity.h"
#include "sessions/terminal/console.h"

enum typist_phase {
	TYPIST_IDLE,
	TYPIST_PASTED,  /* Enter is still to come */
	TYPIST_ENTERED, /* the agent has given no sign of having taken it */
	TYPIST_IN_TURN,
};

struct typist {
	struct db *db;
	int64_t session_id;
	struct console *console;
	enum typist_phase phase;
	enum typing drained; /* the queue holds nothing that this would let through */
	bool steers;         /* the message in hand */
	int enters;
	int64_t typed_at;
};

/* Take the next step that `stance` allows. After a failure, the next call tries it again. */
int typist_step(struct typist *typist, struct activity *activity, struct stance stance, int64_t now,
		struct error *err);
/* When time alone may next give it something to do, after a step at `now`; or INT64_MAX. */
int64_t typist_next_step(const struct typist *typist, int64_t now);
