/*
 * Where a session's tip may be pushed, and the push. The agent chooses the name of its branch, so a
 * name alone never lets it reach a branch that is someone else's.
 */
#pragma once

#include "sessions/pull_request/record.h"
#include "sessions/work/work_summary.h"

struct route {
	const struct forge_remote *remote; /* to push to; borrowed from the context */
	char *branch;
	char *base_remote; /* its name, or the URL of a fork's parent */
	char *base;
	struct pull_request open; /* the session's pull request, if this is its branch */
	bool unattended;          /* git must not prompt */
	bool dry_run;             /* route_push only checks */
};

/*
 * To the session's open pull request while it continues that work, and otherwise to a branch of the
 * name that it is on. Never to the base or the default branch.
 */
int route_find(const struct forge_context *context, const struct session *session,
	       const struct work_summary *work, const struct pull_record *record,
	       struct route *route, struct error *err);
/*
 * To the full name `ref` on `remote`, as the agent asks. Fails with ERROR_REFUSED for all but a
 * branch, and for the base and the default branch. It needs no forge.
 */
int route_to(const struct forge_context *context, const struct session *session,
	     const struct pull_record *record, const struct forge_remote *remote, const char *ref,
	     struct route *route, struct error *err);
/* Overwrites nothing but the very commit that this session pushed last. Saves the record. */
int route_push(const struct route *route, const struct session *session, const struct oid *tip,
	       struct pull_record *record, bool *pushed, struct error *err);
void route_free(struct route *route);
