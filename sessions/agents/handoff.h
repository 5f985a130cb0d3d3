/* Moves a conversation between the agent's own store on the host and a session's home. */
#pragma once

#include "base/buf.h"
#include "sessions/session.h"

/* A conversation begun outside, on its way into a new session. Start it zeroed. */
struct takeover {
	char *agent; /* the name of its preset */
	char *id;
	char *path; /* of the transcript, below the agent's state folder */
	struct buf content;
};

/*
 * Check AGENT:ID and read its transcript. Changes nothing, so call it before the session exists.
 * ERROR_REFUSED while another program has the conversation open.
 */
int takeover_find(struct takeover *takeover, const char *spec, struct error *err);
/*
 * Copy it into the home of a new session, whose agent is on record already, and record its id, so
 * that the first run resumes it.
 */
int takeover_place(struct store *store, const struct session *session,
		   const struct takeover *takeover, struct error *err);
void takeover_free(struct takeover *takeover);
