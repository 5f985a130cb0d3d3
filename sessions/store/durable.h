/*
 * Gets a new session onto the disk. Its records and git directories are flushed before anyone is
 * told of it. Waiting for a large tree would double the time of `new`, so a background process
 * flushes that, and holds a lock on `unflushed/ID` until it has. Whoever finds such a file with no
 * lock on it mends what a power cut may have damaged.
 */
#pragma once

#include "sessions/store/session.h"

#define DURABLE_COMMAND "__flush"

/* `tree_is_flushed` is for a tree that was a spare. */
int durable_begin(const struct store *store, const struct session *session, bool tree_is_flushed,
		  struct error *err);
/* The background process, whose standard input is that file. */
int durable_finish(const char *store_root, int64_t id, struct error *err);
/* Problems are reported with store_note. */
void durable_recover(struct store *store);
