/*
 * Commits that only a reflog holds, and that the host's strict check has refused. They stay in the
 * private git directory and its archive, and hold up neither publishing nor removal.
 */
#pragma once

#include "worktree/git/oid.h"
#include "worktree/private/workspace.h"

/* Adds them, sorted. A record that cannot be read is empty: they are then refused again. */
void refused_load(const struct workspace *space, struct oids *commits);
int refused_add(const struct workspace *space, const struct oid *commit, struct error *err);
/* Take them out of a list. */
void refused_leave_out(const struct workspace *space, struct oids *commits);
