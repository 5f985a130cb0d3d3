/* The user's side of a live session: has its supervisor run a command, and relays the streams. */
#pragma once

#include "base/error.h"

struct session;
struct store;

/*
 * Run `argv`, or the user's shell if that is NULL or empty, on this process's standard streams.
 * Starts the supervisor if there is none, so the caller must hold none of the session's locks.
 * Succeeds with the command's status, as a shell reports it, once its commits are synced.
 */
int client_exec(struct store *store, const struct session *session, const char *const *argv,
		int *status, struct error *err);
/* The same for a caller that is through with the database. The supervisor then closes it last. */
int client_exec_last(struct store *store, const struct session *session, const char *const *argv,
		     int *status, struct error *err);

struct client_request {
	const char *const *argv; /* NULL or empty for the user's shell */
	const char *const *env;  /* NAME=VALUE, on top of what the policy passes in; may be NULL */
	bool detach;             /* return once it has started */
	/* No terminal, an empty standard input, and queued follow-ups run after it. */
	bool headless;
	bool closes_database; /* once it has started */
};

/* How the note begins that a detached run gets. */
#define CLIENT_IN_BACKGROUND "Running in the background."

struct client_result {
	bool is_detached; /* it still runs, and the user has been told how to get back */
	int status;       /* 0 if it does */
};

/* As client_exec, for the session's run, which the user may leave running. */
int client_start(struct store *store, const struct session *session,
		 const struct client_request *request, struct client_result *result,
		 struct error *err);

/* Put the user's terminal on the session's run, in place of any other that is there. */
int client_attach(struct store *store, const struct session *session, struct client_result *result,
		  struct error *err);

/* Have a live session take on the limits that its settings now have. */
int client_apply_limits(const struct store *store, const struct session *session,
			struct error *err);

/* End every process of the session, and return once all are gone. */
int client_stop(struct store *store, const struct session *session, bool *was_live,
		struct error *err);
