/*
 * A fingerprint lists the inode, size and times of every file that a sync reads, on both sides. It
 * opens none of them, so it needs no sandbox. If it equals the one taken before a complete sync,
 * nothing has moved since, not even by that sync, and another would do nothing.
 */
#pragma once

#include "base/buf.h"
#include "worktree/private/workspace.h"

/*
 * Leaves `fingerprint` empty if none can be trusted: a file is unreadable, lies behind a link, or
 * is so new that a further change could leave its times as they are.
 */
void sync_fingerprint_take(const struct workspace *space, struct buf *fingerprint);

/* Whether it equals the recorded fingerprint. An empty one never does. */
bool sync_fingerprint_is_recorded(const struct workspace *space, const struct buf *fingerprint);
/* A record that is lost or torn costs only a sync, so this reports nothing. */
void sync_fingerprint_record(const struct workspace *space, const struct buf *fingerprint);
