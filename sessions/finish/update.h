/* Brings a session up to date with its base. The result is built aside, so a conflict changes
 * nothing. */
#pragma once

#include "sessions/store/session.h"

/* The caller sets the first three, and zeroes the rest. */
struct update {
	bool merges; /* rather than rebase */
	bool fetches;
	bool asks_agent; /* to resolve a conflict */

	size_t behind;          /* the commits that it lacked */
	bool is_obstructed;     /* the conflicts are files that no checkpoint could save */
	struct strv conflicts;  /* if there are any, nothing has changed */
	struct strv submodules; /* whose commit has moved, and whose files have not */
};

int session_update(struct store *store, struct session *session, struct update *update,
		   struct error *err);
void update_free(struct update *update);

/* Queue a message that asks the agent to rebase on, or merge, `base` and resolve these conflicts.
 */
int update_ask_agent(struct store *store, struct session *session, const char *base, bool merges,
		     const struct strv *conflicts, struct error *err);
