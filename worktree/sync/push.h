/* Refs and commits to and from a remote, on the host and with the user's own git set-up. */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/git/repo.h"
#include "worktree/private/snapshot.h"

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

/*
 * The branch names under which a session's work may be on a remote. The first is the likeliest. A
 * name proves nothing; it says where to look.
 */

/* The branch that it is on and the one it began on, and then their upstreams inside. */
int pushed_names_inside(const struct confined_git *confined, const struct snapshot *snapshot,
			struct strv *names, struct error *err);

/* What a repository knows of pushes, read once for all its sessions. Start it zeroed. */
struct pushes {
	struct git_settings settings;
	struct refs remote_branches;
};

int pushes_read(const char *common_dir, struct pushes *pushes, struct error *err);
void pushes_free(struct pushes *pushes);

/* Add the host's upstreams of `names`, and the remote branches at `tip`, which may be unset. */
void pushed_names_on_host(const struct pushes *pushes, const struct oid *tip, struct strv *names);
