/* Keeps a session between turns while another command reads or rewrites its tree. */
#pragma once

#include "sessions/store/locks.h"
#include "sessions/store/status.h"

/* Start it zeroed. It holds LOCK_CHANGE. */
struct pause {
	const struct session *session; /* set while it holds */
	struct lock change;
	int hold;
	bool is_in_use;       /* someone is attached, or another command runs in it */
	enum status obstacle; /* after a refusal */
};

/* Loads the session afresh. Refuses unless it has no run, or its agent has reported a turn's end.
 */
int pause_take(struct pause *pause, struct store *store, struct session *session, const char *verb,
	       struct error *err);
void pause_free(struct pause *pause);
