/*
 * The branch names under which a session's work may be on a remote. The first is the likeliest. A
 * name proves nothing; it says where to look.
 */
#pragma once

#include "worktree/git/gitconfig.h"
#include "worktree/private/snapshot.h"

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
