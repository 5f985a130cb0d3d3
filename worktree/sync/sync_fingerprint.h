/*
 * A fingerprint stands for all that one half of a sync reads. It needs no sandbox. If it equals the
 * one recorded after a complete sync, nothing has moved since, and another would do nothing.
 */
#pragma once

#include "base/buf.h"
#include "worktree/private/workspace.h"

enum sync_half {
	SYNC_EXCHANGE, /* saving and publishing the session's commits, and taking in the user's */
	SYNC_FOLLOW,   /* making the copies of the host's refs follow them */
};

/*
 * The inode, size and times of files. It is empty if none can be trusted: a file is unreadable,
 * lies behind a link, or is so new that a further change could leave its times as they are.
 */
struct sync_fingerprint {
	enum sync_half half;
	struct buf files;
};

/* Replaces the files. Take it before the sync reads anything. */
void sync_fingerprint_take(const struct workspace *space, struct sync_fingerprint *fingerprint);
/* An empty one never is. */
bool sync_fingerprint_is_recorded(const struct workspace *space,
				  const struct sync_fingerprint *fingerprint);
/* A record that is lost or torn costs only a sync, so this reports nothing. */
void sync_fingerprint_record(const struct workspace *space,
			     const struct sync_fingerprint *fingerprint);
void sync_fingerprint_free(struct sync_fingerprint *fingerprint);
