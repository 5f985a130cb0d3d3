/* Every commit that a private git directory holds on to, at one moment. */
#pragma once

#include "worktree/git/oid.h"
#include "worktree/git/refs.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/workspace.h"

/* Where the host's side of the session's branch shows inside when both sides have moved. */
#define SNAPSHOT_HOST_PREFIX "refs/remotes/host/"

struct snapshot {
	struct git_head head;
	struct refs own;    /* all but untouched copies of the host's; always the branch it is on */
	struct oids stash;  /* newest first */
	struct oids reflog; /* every commit in any reflog, but see refused_load */
	/* For the functions below. If nothing was asked, git has listed every ref. */
	struct buf copies;
	struct strv asked;
	struct refs listed;
};

/* Replaces what `snapshot` held. A ref that git cannot read is an error. */
int snapshot_take(const struct confined_git *confined, struct snapshot *snapshot,
		  struct error *err);
/* Unset if there is no such ref. */
struct oid snapshot_value(const struct snapshot *snapshot, const char *name);
/* With the untouched copies, of which there may be very many. */
int snapshot_all_refs(const struct snapshot *snapshot, struct refs *refs, struct error *err);
void snapshot_free(struct snapshot *snapshot);

/* True only if its refs are as they were seeded. A filter or a hook may have run since. */
bool snapshot_is_as_seeded(const struct workspace *space);
/* Whether it has ever held on to anything but the base commit. */
bool snapshot_has_commits(const struct workspace *space, const struct snapshot *snapshot);

/*
 * Commits that only a reflog holds, and that the host's strict check has refused. They stay in the
 * private git directory and its archive, and hold up neither publishing nor removal.
 */

/* Adds them, sorted. A record that cannot be read is empty: they are then refused again. */
void refused_load(const struct workspace *space, struct oids *commits);
int refused_add(const struct workspace *space, const struct oid *commit, struct error *err);
/* Take them out of a list. */
void refused_leave_out(const struct workspace *space, struct oids *commits);
