/* Refs and commits to and from a remote, on the host and with the user's own git set-up. */
#pragma once

#include "worktree/git/repo.h"

/*
 * Add the refs at `place`, a remote or a URL, whose names end with `pattern`; all if that is NULL.
 * They come unsorted, with HEAD and with "TAG^{}" for what a tag points to.
 */
int push_list(const struct repo *repo, const char *place, const char *pattern, struct refs *refs,
	      struct error *err);

/* What the full name `ref` holds at `place`, a remote or a URL; unset if there is no such ref. */
int push_peek(const struct repo *repo, const char *place, const char *ref, struct oid *value,
	      struct error *err);

/* Get the commits of `ref`. No ref changes, but for a branch's remote-tracking one. */
int push_fetch_ref(const struct repo *repo, const char *remote, const char *ref, struct error *err);

/* Get these objects with all that they need. No ref changes. */
int push_fetch_objects(const struct repo *repo, const char *remote, const struct oids *wanted,
		       struct error *err);

struct push {
	const char *remote;
	const char *ref;
	struct oid commit;
	/* What `ref` must still hold, unset for nothing. If NULL, only a fast-forward will do. */
	const struct oid *lease;
};

/* Sends that ref alone, whatever the config would add. */
int push_send(const struct repo *repo, const struct push *push, struct error *err);
