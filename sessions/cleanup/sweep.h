/*
 * One run of cleanup over a list of sessions. Call sweep_take_turn, sweep_assess, sweep_carry_out
 * and sweep_end, in that order. Between the second and the third, a caller may ask the user.
 */
#pragma once

#include "sessions/cleanup/act.h"
#include "sessions/store/locks.h"

enum {
	SWEEP_USUAL_IDLE = -1 /* cleanup.minIdle if unattended, and otherwise none */
};

struct sweep {
	/* The caller sets these, and zeroes the rest. */
	struct store *store;
	bool dry;
	bool unattended; /* also apply cleanup.purgeAfter, cleanup.budget and feedback.auto */
	bool trim;
	bool named_only; /* leave the spare trees and package caches, which are no one session's */
	int64_t repo_id; /* whose spare trees may go; 0 for every repository */
	struct rules rules;        /* sweep_assess adds what the settings say */
	assess_progress *progress; /* optional */
	struct config config;      /* these two by the time of sweep_assess */
	struct sessions list;

	struct lock turn;
	struct journal journal;
	struct assessments results;
	struct assessments expired;
	struct outcomes outcomes;
	int64_t over_budget; /* bytes, after trimming */
};

/* Waits for another run to end. An unattended run does not wait, and clears *taken. */
int sweep_take_turn(struct sweep *sweep, bool *taken, struct error *err);
/* Give each session its verdict. `with_plan` is needed for sweep_preview. */
void sweep_assess(struct sweep *sweep, bool with_plan);
/* Add what sweep_carry_out would do to `plan`, and change nothing. */
void sweep_preview(struct sweep *sweep, struct outcomes *plan);
/* Remove, purge and trim, or say what would go. It fills `outcomes`. */
int sweep_carry_out(struct sweep *sweep, struct error *err);
/* Close the run's record. `error` is why it stopped early, or NULL. */
void sweep_end(struct sweep *sweep, const char *error);
void sweep_free(struct sweep *sweep);
