/*
 * The host's refs, as copied into a private git directory. A record outside the agent's reach says
 * what was copied, which tells a copy from the session's own work.
 */
#pragma once

#include "worktree/private/snapshot.h"

/* The host's refs that a session gets: not its own branch, the stash, or other sessions' refs. */
int copied_refs_on_host(const struct workspace *space, struct refs *refs, struct error *err);
/* The same, from a list of all the host's refs. */
void copied_refs_select(const struct workspace *space, const struct refs *all, struct refs *refs);

int copied_refs_load(const struct workspace *space, struct refs *record, struct error *err);
/* The same as text, for refs_changed.h. */
int copied_refs_read(const struct workspace *space, struct buf *lines, struct error *err);
/* True only if the record equals the host's refs, so that advancing would move none. */
bool copied_refs_are_current(const struct workspace *space);
int copied_refs_save(const struct workspace *space, const struct refs *record, struct error *err);
void copied_refs_forget(const struct workspace *space);

/* Let the session see all the objects that the host has now, and where their history ends. */
int copied_refs_bring_objects(const struct workspace *space, struct error *err);

/*
 * Make each copy that the agent has not moved, and is not on, follow the host. `confined` may be
 * zeroed, and is then opened only if git is needed.
 */
int copied_refs_advance(const struct workspace *space, struct confined_git *confined,
			struct error *err);
