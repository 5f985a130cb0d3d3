/*
 * What an agent is doing, and whether it may be typed to: its last report, corrected by what its
 * terminal shows. Nothing here makes a system call. Times are on clock_ms, and 0 is never.
 */
#pragma once

#include "sessions/store/status.h"

enum {
	ACTIVITY_SILENCE_MS = 10 * 1000, /* without output, after which a turn counts as over */
	ACTIVITY_STEADY_MS = 2000,       /* of output without a key, which counts as work */
	ACTIVITY_GAP_MS = 1000,          /* the longest pause in steady output */
	ACTIVITY_TYPING_MS = 5000,       /* after a person's last key */
	ACTIVITY_SETTLE_MS = 300,        /* for the agent to draw its prompt after reporting it */
	ACTIVITY_START_MS = 2000,        /* for a program that reports nothing to start */
};

/* The caller sets the first two members, and zeroes the rest. */
struct activity {
	int64_t started_at;
	bool has_terminal;
	bool has_request; /* one waits at the gateway */
	bool at_dialog;   /* its screen shows one */

	enum status report;
	int64_t reported_at;
	bool reports_running; /* it has done so in this run */
	int64_t submitted_at; /* keys from before this are no draft */

	int64_t answered_at; /* by `send --answer`, since the report */
	int64_t last_output;
	int64_t last_key;
	int64_t first_input; /* since the report: a person's key, or a message */
	int64_t burst_start; /* of output without a pause, a key or a report */
	int64_t last_steady; /* when a burst had last gone on for long enough */
	int64_t woken_at;    /* when input last broke a silence, which its echo does not end */
};

enum typing {
	TYPING_NEVER,
	TYPING_STEER, /* only a message that steers */
	TYPING_ANY,
};

struct stance {
	enum status status;
	enum typing typing;
};

void activity_report(struct activity *activity, enum status status, int64_t now);
/* Call it after all output, with the terminal's latest times. */
void activity_observe(struct activity *activity, int64_t last_output, int64_t last_key);
void activity_note_input(struct activity *activity, int64_t when);

struct stance activity_decide(const struct activity *activity, int64_t now);
/* Whether the agent has itself said that its turn is over, and has not been set to work since. */
bool activity_turn_has_ended(const struct activity *activity);
/* Whether its terminal has been quiet for so long that any turn counts as over. */
bool activity_is_silent(const struct activity *activity, int64_t when);
/* When time alone will next change the stance, or INT64_MAX. */
int64_t activity_next_change(const struct activity *activity, int64_t now);
