/* Removing and purging the sessions that a person names, merged or not. */
#pragma once

#include "sessions/cleanup/act.h"
#include "sessions/store/session.h"
#include "worktree/archive/proof.h"

struct manual_removal {
	/* The caller sets these. */
	bool force;        /* fetch and archive what is unsaved, rather than refuse */
	bool purge;        /* also delete the archive, the saved commits and the record */
	bool removed_only; /* pass over the sessions that have a tree */
	int64_t purge_age; /* pass over those that were removed fewer seconds ago */
	const struct config *config;
	assess_progress *progress; /* optional */

	struct assessments present;
	struct assessments removed;
};

/* Fill `present` and `removed` from `list`, so that the caller can ask before anything goes. */
int manual_removal_assess(struct store *store, struct sessions *list,
			  struct manual_removal *removal, struct error *err);
void manual_removal_act(struct store *store, struct manual_removal *removal,
			struct outcomes *outcomes);
void manual_removal_free(struct manual_removal *removal);

/* Remove one that is neither protected nor unsaved. If removal->tip is set, HEAD must be there. */
int remove_if_safe(struct store *store, struct session *session, struct removal *removal,
		   struct drops *dropped, struct error *err);

/* Takes back a new session in which nothing was done. */
/* Remove it as "unchanged", if no check objects. One that has gone already is no failure. */
int unused_remove(struct store *store, struct session *session, struct drops *dropped,
		  struct error *err);
/* Leave nothing of it, not even its name, if it is untouched and has no ignored files. */
bool unused_purge(struct store *store, struct session *session);
