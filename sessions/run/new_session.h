/* All that `new` does: make a session, give it its task, and take it back if nothing ran. */
#pragma once

#include "sessions/agents/handoff.h"
#include "sessions/lifecycle/start.h"
#include "sessions/run/task.h"

struct new_session {
	/* The caller sets these, and zeroes the rest. */
	struct start_request
		start;            /* the settings supply `sandboxed`, `spare` and a missing base */
	int64_t pull_request;     /* its number, to start from it; otherwise 0 */
	const char *conversation; /* AGENT:ID, to go on with it; otherwise NULL */
	struct task task;
	bool here;       /* start in the working folder's counterpart, even a command */
	bool has_warmth; /* start.warm counts, and not the setting */
	bool no_run;     /* the agent need not be able to start yet */
	bool no_wait;    /* new_session_set_up leaves `setup` and the run to another process */

	struct takeover takeover;
	struct session session;
	bool never_ran; /* the task could not be started */
	bool discarded; /* for that reason, the session was not kept */
};

/* The working folder, from the top of the checkout or tree that holds it. NULL for the top. */
char *new_session_subfolder(struct store *store, const struct scope *scope);
/* Everything that can be wrong with the agent is found before there is a session to undo. */
int new_session_create(struct store *store, const struct scope *scope, struct new_session *new,
		       struct error *err);
/* Give it its agent, and run the `setup` commands. */
int new_session_set_up(struct store *store, struct new_session *new, struct error *err);
int new_session_run(struct store *store, struct new_session *new, struct client_result *result,
		    struct error *err);
void new_session_free(struct new_session *new);
