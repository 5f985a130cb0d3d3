/*
 * A merge queue on one machine. For each session in turn, the result is built on the base's tip, in
 * a tree aside; it is checked; and only then does the base move, by compare-and-swap. If the base
 * has moved meanwhile, all of that is done again.
 */
#pragma once

#include "sessions/finish/check.h"
#include "sessions/work/work_summary.h"
#include "worktree/archive/proof.h"

enum land_action { LAND_KEPT, LAND_WOULD_LAND, LAND_LANDED };

enum land_reason {
	LAND_NO_REASON,
	LAND_DIRECT,
	LAND_RUNNING,
	LAND_NEEDS_INPUT,
	LAND_UNCOMMITTED,
	LAND_NO_COMMITS,
	LAND_CONFLICT,
	LAND_CHECK_FAILED,
	LAND_CHECKOUT_BUSY,
};

struct land_queue {
	/* The caller sets these, and zeroes the rest. */
	const char *into; /* a branch; NULL for each session's base */
	const char *
		commit; /* the message for uncommitted work; NULL to keep a session that has some */
	bool squashes, keeps, skips_checks, asks_agent, is_dry;
	void (*progress)(const char *doing, const char *name, size_t done, size_t total);
	void (*warn)(
		const struct work_summary *work); /* is called before anything of that work lands */

	struct config config; /* read once, since what lands may change the file */
	int64_t repo_id;      /* whose that is */
	struct refs would_be; /* in a dry run: where the branches would be by now */
};

/* Start it zeroed. */
struct landing {
	enum land_action action;
	enum land_reason reason;
	char *detail;
	struct check_result check;
	bool is_removed;
	int64_t freed_bytes;
	struct drops dropped;
};

/* A session that is kept is no failure. */
int land_session(struct store *store, struct land_queue *queue, struct session *session,
		 struct landing *landing, struct error *err);

const char *land_action_name(enum land_action action);
const char *land_reason_name(enum land_reason reason); /* NULL for none */
void landing_free(struct landing *landing);
void land_queue_free(struct land_queue *queue);
