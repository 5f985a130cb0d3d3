/*
 * Keeps the status that the agent of a live session reports, and brings it the queued messages.
 * The supervisor's event loop drives it.
 */
#pragma once

#include "sessions/store/locks.h"
#include "sessions/supervisor/screen_watch.h"
#include "worktree/checkpoint/checkpoints.h"

struct delivery {
	struct store *store;
	const struct session *session;
	struct console *console; /* NULL between runs */
	struct strv warnings;    /* for the server to pass on */
	int listener;
	struct activity activity;
	struct lock status_lock;
	struct lock deaf_lock;
	struct typist typist;
	struct screen_watch watch;
	enum status status;   /* at the last look */
	struct wait_row wait; /* as last recorded */
	char *hook_question;  /* of the last report, or NULL */
	bool is_in_turn;
	int64_t follow_up;  /* the message that the next headless turn starts with */
	char *conversation; /* as last recorded */
	int hold;           /* while it is open, another command is rewriting the tree; or -1 */
	bool is_in_use;     /* the server sets it: someone is attached, or another command runs */
	bool is_stopping;   /* the server sets it: a message would be typed at a dying agent */
	bool owes_checkpoint;
	bool client_has_message, began_with_message;
	bool owes_announcement, owes_turn_announcement;
	bool must_retry; /* the last look could not take its step */
	int64_t announced_at;
	int64_t ticked_at;
};

void delivery_open(struct delivery *delivery, struct store *store, const struct session *session);

/* Before the client hears of the start, since it may then leave at once. */
void delivery_run_starts(struct delivery *delivery);
/* Also called for a follow-up. `console` is valid until delivery_run_ended. */
void delivery_run_started(struct delivery *delivery, struct console *console, bool has_prompt);
/*
 * `next` is NULL unless the run was headless and may be followed up. An argv that is left there
 * runs at once, as part of the same run, with the same environment, folder and output. If it cannot
 * be started, this is called again with status 125 and no `next`.
 */
void delivery_run_ended(struct delivery *delivery, int status, struct strv *next);

/* Whether another command is rewriting the tree, so that no run may start. */
bool delivery_is_held(struct delivery *delivery);
/* Since when the agent has sat at its prompt with nothing typed, on clock_ms; or NEVER. */
int64_t delivery_idle_since(const struct delivery *delivery);

/* What to poll for input, or -1; and when to wake at the latest, on clock_ms, or NEVER. */
int delivery_fd(const struct delivery *delivery);
int64_t delivery_deadline(const struct delivery *delivery);
/* Called after every wake-up of the loop, whatever its cause. */
void delivery_tick(struct delivery *delivery, bool is_readable);

/* Called while the store is still open. Does nothing to a zeroed one. */
void delivery_free(struct delivery *delivery);
