/* Moves a conversation between the agent's own store on the host and a session's home. */
#pragma once

#include "base/buf.h"
#include "sessions/store/session.h"

/* A conversation begun outside, on its way into a new session. Start it zeroed. */
struct takeover {
	char *agent; /* the name of its preset */
	char *id;
	struct buf content;
};

/*
 * Check AGENT:ID and read its transcript. Changes nothing, so call it before the session exists.
 * ERROR_REFUSED while another program has the conversation open.
 */
int takeover_find(struct takeover *takeover, const char *spec, struct error *err);
/* The same for the conversation of another session, which keeps it. */
int takeover_from_session(struct takeover *takeover, const struct session *session,
			  struct error *err);
/*
 * Copy it into the home of a new session, whose agent is on record already, and record its id, so
 * that the first run resumes it.
 */
int takeover_place(struct store *store, const struct session *session,
		   const struct takeover *takeover, struct error *err);
void takeover_free(struct takeover *takeover);

/* A conversation that is back in the agent's own store. Start it zeroed. */
struct handoff {
	char *agent;
	char *id;
	char *path;    /* of the host's transcript */
	char *command; /* for a shell: resumes it in the main checkout */
	bool changed;  /* false if the host had every turn already */
};

/*
 * Give the host the turns of a session's conversation that it lacks; the session, present or
 * removed, keeps its copy. ERROR_REFUSED while either side is in use, or if both have turns of
 * their own.
 */
int handoff_give(struct store *store, struct session *session, struct handoff *handoff,
		 struct error *err);
void handoff_free(struct handoff *handoff);
