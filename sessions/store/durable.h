/*
 * Gets a new or restored session onto the disk. Its records and git directories are flushed before
 * anyone is told of it. Waiting for a large tree would double the time of `new`, so a background
 * process flushes that, and holds a lock on `unflushed/ID` until it has. Whoever finds such a file
 * with no lock on it mends what a power cut may have damaged.
 */
#pragma once

#include "sessions/store/session.h"

#define DURABLE_COMMAND "__flush"

enum tree_origin {
	TREE_WRITTEN,
	TREE_SPARE, /* it has been flushed already */
	TREE_WARM,  /* it is large, whatever its commit holds */
};

int durable_begin(const struct store *store, const struct session *session, enum tree_origin origin,
		  struct error *err);
/* The background process, whose standard input is that file. */
int durable_finish(const char *store_root, int64_t id, struct error *err);
/* Problems are reported with store_note. */
void durable_recover(struct store *store);
